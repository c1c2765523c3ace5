"""The list of transports, and a probe of whether each can be reached, which sends nothing."""

import asyncio
from typing import NamedTuple

from django.conf import settings

from deliveries.transports.contract import Transport, Unreachable
from deliveries.transports.email import Email
from deliveries.transports.telegram import Telegram
from deliveries.transports.webhook import Webhook


class ProbeResult(NamedTuple):
    name: str
    ok: bool
    detail: str


def transports() -> list[Transport]:
    return [Email(), Telegram(), *map(Webhook, settings.WEBHOOKS)]


def configured(channel: str) -> list[Transport]:
    return [each for each in transports() if each.queue.channel == channel and each.is_configured]


def probe(channel: str) -> list[ProbeResult]:
    """Return a result for each provider that the channel has."""

    async def probe_all() -> list[ProbeResult]:
        return await asyncio.gather(*map(_probe, configured(channel)))

    return asyncio.run(probe_all())


async def _probe(transport: Transport) -> ProbeResult:
    name, connection = (
        transport.queue.endpoint or str(transport.queue.channel),
        transport.connection(),
    )
    try:
        await connection.get_ready()
    except Unreachable as error:
        return ProbeResult(name, False, str(error))
    finally:
        await connection.close()
    return ProbeResult(name, True, transport.identity)
