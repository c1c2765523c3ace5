"""Each channel's providers, mode and health. Health is only cached, as no decision rests on it."""

import asyncio
from typing import NamedTuple

from django.conf import settings
from django.core.cache import cache
from django.utils.translation import gettext

from deliveries.codes import ChannelName
from deliveries.ledger.models import Channel, Endpoint, SendDelay
from deliveries.transports.contract import ProviderQueue, Transport, Unreachable
from deliveries.transports.email import Email
from deliveries.transports.telegram import Telegram
from deliveries.transports.webhook import Webhook
from workbench.authority.proofs import Proof

REPORT_LIFETIME_SECONDS = 60


class ProbeResult(NamedTuple):
    name: str
    ok: bool
    detail: str


def transports() -> list[Transport]:
    return [Email(), Telegram(), *map(Webhook, settings.WEBHOOKS)]


def configured(channel: str) -> list[Transport]:
    return [each for each in transports() if each.queue.channel == channel and each.is_configured]


def probe(channel: str) -> list[ProbeResult]:
    """Return a result for each provider that the channel has. Nothing is sent."""

    async def probe_all() -> list[ProbeResult]:
        return await asyncio.gather(*map(_probe, configured(channel)))

    return asyncio.run(probe_all())


async def _probe(transport: Transport) -> ProbeResult:
    name = transport.queue.endpoint or str(transport.queue.channel)
    connection = transport.connection()
    try:
        await connection.get_ready()
    except Unreachable as error:
        return ProbeResult(name, False, str(error))
    finally:
        await connection.close()
    return ProbeResult(name, True, transport.identity)


def report(queue_name: str, text: str) -> None:
    """Publish a sender's problem, or a blank to show that it is running and has none."""
    cache.set(f"health:{queue_name}", text, REPORT_LIFETIME_SECONDS)


def is_configured(channel: str) -> bool:
    return channel == ChannelName.LETTER or bool(configured(channel))


def problem(channel: str) -> str:
    """Describe why a channel is not sending, or return a blank if nothing is wrong."""
    queues = [each.queue for each in transports() if each.queue.channel == channel]
    return " ".join(
        f"{queue.endpoint}: {text}" if queue.endpoint else text
        for queue in queues
        if (text := _queue_problem(queue))
    )


def _queue_problem(queue: ProviderQueue) -> str:
    text: str | None = cache.get(f"health:{queue.name}")
    if text is None:
        return gettext("No worker is running.")
    backoff = SendDelay.objects.filter(name=queue.name, strikes__gt=0)
    if not text and (delay := backoff.first()):
        sentence = gettext("Sending is slowed until a message gets through. The last reply: %s")
        return sentence % delay.reason
    return text


def add_channels(*, proof: Proof) -> None:
    """Create the channels that are missing, in rehearsal."""
    proof.require("install")
    existing = set(Channel.objects.values_list("name", flat=True))
    for name in ChannelName:
        if name not in existing:
            proof.record(Channel.objects.create(name=name), after={"is_live": False})


def set_mode(channel: Channel, *, is_live: bool, proof: Proof, reason: str) -> None:
    """Take a channel live or back into rehearsal. Installing the demo may do so too."""
    proof.require("channel.go_live" if is_live else "channel.rehearse", "install", on=channel)
    Channel.objects.filter(pk=channel.pk).update(is_live=is_live)
    proof.record(
        channel, before={"is_live": channel.is_live}, after={"is_live": is_live}, reason=reason
    )


def disable_endpoint(name: str, *, proof: Proof, reason: str) -> None:
    proof.require("delivery.finish")
    endpoint, is_new = Endpoint.objects.get_or_create(name=name, defaults={"is_enabled": False})
    if is_new or Endpoint.objects.filter(name=name, is_enabled=True).update(is_enabled=False):
        proof.record(endpoint, event="endpoint.disable", after={"is_enabled": False}, reason=reason)


def enable_endpoint(endpoint: Endpoint, *, proof: Proof, reason: str) -> None:
    proof.require("endpoint.enable", on=endpoint)
    Endpoint.objects.filter(pk=endpoint.pk).update(is_enabled=True)
    proof.record(endpoint, before={"is_enabled": False}, after={"is_enabled": True}, reason=reason)
