from typing import Any

from cutover.releases.models import Release
from cutover.releases.runbook import queries as runbook
from deliveries.clients.models import Client
from workbench.authority.access import AccessContext
from workbench.authority.models import Person


def plan_context(access: AccessContext, release: Release) -> dict[str, Any]:
    """Return the template context that shows everything the owners approve."""
    if not release.is_planned:
        return {"release": release}
    clients = Client.visible_to(access).filter(pk__in=release.retires.all())
    return {
        "release": release,
        "steps": runbook.steps(release),
        "checks": runbook.check_statuses(release),
        "approvals": list(release.approved_at().items()),
        "clients": clients.select_related("meter").order_by("name"),
    }


def owns_the_pause(person: Person) -> bool:
    release = Release.under_way()
    return release is not None and release.is_owned_by(person)
