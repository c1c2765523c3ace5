"""Whether the payer can be reached and knows both clients. It only reads."""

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
    """For preflight: whether each check passed, and a sentence."""
    if payer := configured_payer():
        return asyncio.run(_probe(payer))
    if unresolved().exists():
        return [(False, _("No payer is set up, but commands to one are unresolved."))]
    return [(True, _("No payer is set up, so payments are released as files."))]


async def _probe(payer: Payer) -> list[tuple[bool, str]]:
    line = HttpConnection(Host(payer.url))
    try:
        await line.get_ready()
        return [await _ask_as(client, payer, line) for client in payer.private_keys]
    except Unreachable as error:
        return [(False, _("The payer cannot be reached. %s") % error)]
    except (aiohttp.ClientError, OSError):
        return [(False, _("The payer at %s did not answer.") % line.host)]
    finally:
        await line.close()


async def _ask_as(client: str, payer: Payer, line: HttpConnection) -> tuple[bool, str]:
    """It asks after a hold that cannot exist. Only a known client is told more than 401."""
    async with (
        asyncio.timeout(CONNECT_SECONDS),
        line.session.get(
            payer.address(evidence_path(UUID(int=0))),
            headers=payer.credential(client),
            allow_redirects=False,
        ) as response,
    ):
        kind = ProblemKind.of(await response.read())
    words = {"host": line.host, "client": client, "status": response.status}
    if kind in (ProblemKind.FORBIDDEN, ProblemKind.NOT_FOUND):
        return True, _("The payer at %(host)s knows the client %(client)s.") % words
    return False, _(
        "The payer at %(host)s answered %(status)d to the client %(client)s. Check the URL, the "
        "payer's id, and the client's name and key."
    ) % words
