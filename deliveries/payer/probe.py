"""Check, without changing anything, that the payer can be reached and knows both clients."""

import asyncio
from uuid import UUID

import aiohttp
from django.utils.translation import gettext as _

from deliveries.payer.config import Payer, configured_payer
from deliveries.payer.queries import unresolved
from deliveries.protocol.problems import ProblemKind
from deliveries.protocol.wire import evidence_path
from deliveries.transports.contract import CONNECT_SECONDS, Unreachable
from deliveries.transports.http import Host, HttpConnection


def probe() -> list[tuple[bool, str]]:
    """Return preflight's checks of the payer: whether each passed, and a sentence about it."""
    if payer := configured_payer():
        return asyncio.run(_probe(payer))
    if unresolved().exists():
        return [(False, _("No payer is set up, but commands to one are unresolved."))]
    return [(True, _("No payer is set up, so payments are released as files."))]


async def _probe(payer: Payer) -> list[tuple[bool, str]]:
    connection = HttpConnection(Host(payer.url))
    try:
        await connection.get_ready()
        return [await _check_client(client, payer, connection) for client in payer.private_keys]
    except Unreachable as error:
        return [(False, _("The payer cannot be reached. %s") % error)]
    except (aiohttp.ClientError, OSError):
        return [(False, _("The payer at %s did not answer.") % connection.host)]
    finally:
        await connection.close()


async def _check_client(client: str, payer: Payer, connection: HttpConnection) -> tuple[bool, str]:
    """Ask for a hold that cannot exist. Only a known client gets any answer but 401."""
    async with (
        asyncio.timeout(CONNECT_SECONDS),
        connection.session.get(
            payer.address(evidence_path(UUID(int=0))),
            headers=payer.credential(client),
            allow_redirects=False,
        ) as response,
    ):
        kind = ProblemKind.of(await response.read())
    words = {"host": connection.host, "client": client, "status": response.status}
    if kind in (ProblemKind.FORBIDDEN, ProblemKind.NOT_FOUND):
        return True, _("The payer at %(host)s knows the client %(client)s.") % words
    return False, _(
        "The payer at %(host)s answered %(status)d to the client %(client)s. Check the URL, the "
        "payer's id, and the client's name and key."
    ) % words
