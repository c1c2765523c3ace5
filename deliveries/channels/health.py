"""How each channel is doing. A sender's own word is in the cache, being neither record nor rule."""

from django.core.cache import cache
from django.utils.translation import gettext as _

from deliveries.codes import ChannelName
from deliveries.ledger.models import SendDelay
from deliveries.transports import providers
from deliveries.transports.contract import ProviderQueue

HEARD_FOR_SECONDS = 60


def report(queue: str, trouble: str) -> None:
    cache.set(f"health:{queue}", trouble, HEARD_FOR_SECONDS)


def is_configured(channel: str) -> bool:
    return channel == ChannelName.LETTER or bool(providers.configured(channel))


def problem(channel: str) -> str:
    """Empty when a sender is running and has no complaint, or when none is needed."""
    lanes = [each.queue for each in providers.transports() if each.queue.channel == channel]
    return " ".join(
        f"{queue.endpoint}: {said}" if queue.endpoint else said
        for queue in lanes
        if (said := _trouble(queue))
    )


def _trouble(queue: ProviderQueue) -> str:
    said: str | None = cache.get(f"health:{queue.name}")
    if said is None:
        return _("No worker is running.")
    if not said and (rest := SendDelay.objects.filter(name=queue.name, strikes__gt=0).first()):
        return _("Going slowly until a message gets through. The last reply: %s") % rest.reason
    return said
