"""What a sender requires of a provider. A transport never retries and never uses the database."""

import re
from typing import NamedTuple, Protocol

from django.utils.translation import gettext_noop

from deliveries.codes import DeliveryState
from deliveries.ledger.models import Delivery

CONNECT_SECONDS = 10
MAX_REPLY_LENGTH = 1000
TOO_LATE = gettext_noop("The sender's time ran out before it could call.")


class ProviderQueue(NamedTuple):
    """Identifies the rows that one provider sends: a channel's, or one webhook endpoint's."""

    channel: str
    endpoint: str = ""
    per_second: float = 0  # Zero means no limit.
    is_test: bool = False  # A test endpoint is sent to even in rehearsal.

    @property
    def name(self) -> str:
        return f"{self.channel}:{self.endpoint}" if self.endpoint else str(self.channel)


class SendResult(NamedTuple):
    state: DeliveryState  # Delivered, refused or unknown.
    reply: str
    is_recipient_failure: bool = False  # Only this address is at fault, so other rows may go on.
    retry_after: float = 0
    is_gone: bool = False  # The endpoint answered 410 Gone.

    @property
    def is_provider_failure(self) -> bool:
        return self.state != DeliveryState.DELIVERED and not self.is_recipient_failure


class Unreachable(Exception):
    """No connection could be made ready, so nothing is claimed until a later try succeeds."""


class Connection(Protocol):
    """A connection to a provider, which carries one message at a time."""

    @property
    def is_ready(self) -> bool: ...

    async def get_ready(self) -> None:
        """Do everything that can fail without a message, or raise `Unreachable`."""

    async def send(self, row: Delivery, *, deadline: float) -> SendResult:
        """Send one message, but write nothing once the event loop's clock passes the deadline."""

    async def close(self) -> None: ...


class Transport(Protocol):
    """A provider, as the host's settings describe it."""

    queue: ProviderQueue
    is_configured: bool
    identity: str  # The server and our account there, once a connection has been ready.

    def connection(self) -> Connection: ...


def unsendable(reason: str) -> SendResult:
    """Return the refusal of a row for which no call was made, through no fault of the provider."""
    return SendResult(DeliveryState.REFUSED, reason, is_recipient_failure=True)


def with_code(code: int | None, text: str) -> str:
    """Return a provider's reply with its status code in front, unless it starts with that code."""
    if code is None or re.match(rf"{code}\b", text):
        return text
    return f"{code} {text}"


def storable(reply: str, *secrets: str) -> str:
    """Return a reply without any echoed secret, or characters that PostgreSQL cannot store."""
    for secret in filter(None, secrets):
        reply = reply.replace(secret, "[hidden]")
    return reply.encode(errors="replace").decode().replace("\0", "")[:MAX_REPLY_LENGTH]
