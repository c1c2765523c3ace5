"""How each channel is doing. A sender's own word is in the cache, being neither record nor rule."""

from django.core.cache import cache
from django.utils.translation import gettext as _

from deliveries.codes import Medium
from deliveries.ledger.lanes import Lane
from deliveries.ledger.models import Rest
from deliveries.transports import probes

HEARD_FOR_SECONDS = 60


def report(lane: str, trouble: str) -> None:
    cache.set(f"health:{lane}", trouble, HEARD_FOR_SECONDS)


def is_configured(channel: str) -> bool:
    return channel == Medium.LETTER or bool(probes.configured(channel))


def trouble(channel: str) -> str:
    """Empty when a sender is running and has no complaint, or when none is needed."""
    lanes = [each.lane for each in probes.transports() if each.lane.channel == channel]
    return " ".join(
        f"{lane.endpoint}: {said}" if lane.endpoint else said
        for lane in lanes
        if (said := _trouble(lane))
    )


def _trouble(lane: Lane) -> str:
    said: str | None = cache.get(f"health:{lane.name}")
    if said is None:
        return _("No worker is running.")
    if not said and (rest := Rest.objects.filter(name=lane.name, strikes__gt=0).first()):
        return _("Going slowly until a message gets through. The last reply: %s") % rest.reason
    return said
