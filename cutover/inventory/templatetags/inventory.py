from typing import Any

from django import template

from cutover.inventory import queries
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
