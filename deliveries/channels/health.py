"""How each channel is doing. Senders report through the cache, since no decision rests on it."""

from django.core.cache import cache
from django.utils.translation import gettext as _

from deliveries.codes import ChannelName
from deliveries.ledger.models import SendDelay
from deliveries.transports import providers
from deliveries.transports.contract import ProviderQueue

REPORT_LIFETIME_SECONDS = 60


def report(queue_name: str, text: str) -> None:
    """Publish a sender's problem, or a blank to show that it is running and has none."""
    cache.set(f"health:{queue_name}", text, REPORT_LIFETIME_SECONDS)


def is_configured(channel: str) -> bool:
    return channel == ChannelName.LETTER or bool(providers.configured(channel))


def problem(channel: str) -> str:
    """Describe why a channel is not sending, or return a blank if nothing is wrong."""
    queues = [each.queue for each in providers.transports() if each.queue.channel == channel]
    return " ".join(
        f"{queue.endpoint}: {text}" if queue.endpoint else text
        for queue in queues
        if (text := _queue_problem(queue))
    )


def _queue_problem(queue: ProviderQueue) -> str:
    text: str | None = cache.get(f"health:{queue.name}")
    if text is None:
        return _("No worker is running.")
    backoff = SendDelay.objects.filter(name=queue.name, strikes__gt=0)
    if not text and (delay := backoff.first()):
        return _("Going slowly until a message gets through. The last reply: %s") % delay.reason
    return text
