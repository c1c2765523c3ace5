"""One HTTP connection, opened before its message is claimed. Its URL may hold a secret.

Every process loads this module and few of them ever open a connection, so aiohttp, which would be a
tenth of their start-up, is imported where it is used.
"""

import asyncio
import ssl
from collections.abc import Mapping
from contextlib import suppress
from email.utils import parsedate_to_datetime
from functools import cached_property
from http.client import responses
from typing import NamedTuple

from django.utils import timezone
from django.utils.translation import gettext_noop
from yarl import URL

from deliveries.codes import DeliveryState
from deliveries.transports.contract import (
    CONNECT_SECONDS,
    TOO_LATE,
    SendResult,
    Unreachable,
    storable,
)

MAX_BODY_BYTES = 256 * 1024
HEADERS = {"Content-Type": "application/json", "User-Agent": "Operator-Workbench"}


class Reply(NamedTuple):
    status: int
    headers: Mapping[str, str]
    body: bytes

    def __str__(self) -> str:
        return f"{self.status} {responses.get(self.status, '')}".strip()

    @property
    def retry_after(self) -> float:
        """Return the Retry-After header in seconds, whether it gave seconds or a date."""
        header = self.headers.get("Retry-After", "")
        if header.isascii() and header.isdigit():
            return float(header)
        with suppress(ValueError, TypeError, OverflowError):
            return (parsedate_to_datetime(header) - timezone.now()).total_seconds()
        return 0


class Host:
    def __init__(self, url: str) -> None:
        self.url = URL(url)

    def __str__(self) -> str:
        privacy = "verified TLS" if self.url.scheme == "https" else "no TLS"
        return f"{self.url.host}:{self.url.port} ({privacy})"

    @cached_property
    def tls(self) -> ssl.SSLContext | bool:
        return self.url.scheme != "https" or ssl.create_default_context()


class HttpConnection:
    def __init__(self, host: Host) -> None:
        import aiohttp

        self.host = host
        self.connector = aiohttp.TCPConnector(limit=1, ssl=host.tls)
        self.session = aiohttp.ClientSession(
            connector=self.connector,
            headers=HEADERS,
            timeout=aiohttp.ClientTimeout(),  # None: each call has its own deadline.
            cookie_jar=aiohttp.DummyCookieJar(),
        )
        self.socket: asyncio.Transport | None = None

    @property
    def is_ready(self) -> bool:
        return self.socket is not None and not self.socket.is_closing()

    async def get_ready(self) -> None:
        import aiohttp

        if self.is_ready:
            return
        request = aiohttp.ClientRequest("POST", self.host.url, loop=asyncio.get_running_loop())
        try:
            async with asyncio.timeout(CONNECT_SECONDS):
                connection = await self.connector.connect(request, [], self.session.timeout)
        except (aiohttp.ClientError, OSError) as error:
            raise Unreachable(_describe(error)) from None
        self.socket = connection.transport
        connection.release()  # To this connector's pool, where the next request finds it.

    async def post(
        self, url: URL, body: bytes, *, deadline: float, headers: Mapping[str, str] | None = None
    ) -> Reply | SendResult:
        """Return the reply, or the result that its absence implies. No POST is ever repeated."""
        import aiohttp

        if asyncio.get_running_loop().time() >= deadline:
            return SendResult(DeliveryState.REFUSED, TOO_LATE)
        response, received = None, b""
        try:
            async with (
                asyncio.timeout_at(deadline),
                self.session.post(
                    url, data=body, headers=headers, allow_redirects=False
                ) as response,
            ):
                while len(received) < MAX_BODY_BYTES and not response.content.at_eof():
                    received += await response.content.readany()
        except aiohttp.ClientConnectorError as error:
            return SendResult(DeliveryState.REFUSED, _describe(error))
        except (aiohttp.ClientError, aiohttp.http.HttpProcessingError, OSError) as error:
            if response is None:
                return SendResult(DeliveryState.UNKNOWN, _describe(error))
        assert response is not None
        return Reply(response.status, response.headers, received)

    async def close(self) -> None:
        await self.session.close()


def _describe(error: Exception) -> str:
    """Describe an error. Only a failure to connect is quoted, as others can name the URL."""
    import aiohttp

    match error:
        case aiohttp.ClientConnectorError():
            return storable(f"Cannot connect to {error.host}:{error.port}: {error.os_error}")
        case TimeoutError():
            return gettext_noop("The server did not answer in time.")
        case aiohttp.ClientResponseError():
            return gettext_noop("The server's reply could not be read.")
    return gettext_noop("The connection was lost before a reply came.")
