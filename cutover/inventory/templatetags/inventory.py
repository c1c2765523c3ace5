from typing import Any

from django import template
from django.db.models import Count

from cutover.inventory import queries
from deliveries.commands.pending.queries import QUARANTINED, pending
from deliveries.older.models import OlderCommand
from deliveries.older.queries import UNRESOLVED
from workbench.authority.roles import Role
from workbench.authority.standing import Standing

register = template.Library()


@register.inclusion_tag("inventory/writers.html")
def writers(standing: Standing) -> dict[str, Any]:
    """Machines' names are shown only to those who look after them."""
    processes = queries.live()
    return {
        "processes": processes,
        "is_mixed": len({each.build for each in processes}) > 1,
        "has_worker": any(each.role == "worker" for each in processes),
        "shows_hosts": standing.covers(None, *queries.OVERSEERS, Role.ADMINISTRATOR),
    }


@register.inclusion_tag("inventory/pending.html")
def pending_work(standing: Standing) -> dict[str, Any]:
    return {"is_shown": queries.oversees(standing), "counts": queries.pending(standing)}


@register.inclusion_tag("inventory/classification.html")
def classification(standing: Standing) -> dict[str, Any]:
    if not queries.oversees(standing):
        return {}
    counts = pending().aggregate(all=Count("pk"), quarantined=Count("pk", filter=QUARANTINED))
    return counts | {
        "is_shown": True,
        "is_paused": standing.gate.paused,
        "classified": counts["all"] - queries.unclassified(standing.gate),
        "older": OlderCommand.objects.aggregate(
            all=Count("pk"), resolved=Count("pk", filter=~UNRESOLVED)
        ),
    }
