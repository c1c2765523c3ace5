from typing import Any

from django import template
from django.db.models import Count

from cutover.inventory import queries
from deliveries.legacy_commands.models import OlderCommand
from deliveries.legacy_commands.queries import UNRESOLVED
from deliveries.payer.queries import QUARANTINED, pending
from workbench.authority.access import AccessContext
from workbench.authority.roles import Role

register = template.Library()


@register.inclusion_tag("inventory/writers.html")
def writers(access: AccessContext) -> dict[str, Any]:
    """Show the live processes. Only those who look after the machines see their names."""
    processes = queries.live_processes()
    return {
        "processes": processes,
        "is_mixed": len({each.build for each in processes}) > 1,
        "has_worker": any(each.role == "worker" for each in processes),
        "shows_hosts": access.covers(None, *queries.READER_ROLES, Role.ADMINISTRATOR),
    }


@register.inclusion_tag("inventory/pending.html")
def pending_work(access: AccessContext) -> dict[str, Any]:
    return (
        {"is_shown": True, "counts": queries.pending_counts()}
        if queries.may_see_counts(access)
        else {}
    )


@register.inclusion_tag("inventory/classification.html")
def classification(access: AccessContext) -> dict[str, Any]:
    if not queries.may_see_counts(access):
        return {}
    counts = pending().aggregate(all=Count("pk"), quarantined=Count("pk", filter=QUARANTINED))
    return counts | {
        "is_shown": True,
        "is_paused": access.gate.paused,
        "classified": counts["all"] - queries.unclassified(access.gate),
        "older": OlderCommand.objects.aggregate(
            all=Count("pk"), resolved=Count("pk", filter=~UNRESOLVED)
        ),
    }
