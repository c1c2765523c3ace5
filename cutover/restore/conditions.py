"""What must be vouched for before a restored workbench reopens."""

from collections.abc import Callable

from django.db import connection
from django.urls import reverse
from django.utils.translation import gettext
from django.utils.translation import gettext_lazy as _

from cutover.conditions.registry import Finding, Occasion, condition
from cutover.releases.models import ReleaseKind
from cutover.restore import unfinished
from cutover.restore.models import Confirmation, Matter
from deliveries.hold_api.models import Client
from workbench.lazy import StrOrPromise

# Whether there is anything of each matter to vouch for.
ARISES: dict[Matter, Callable[[], bool]] = {}


def require_confirmation(
    matter: Matter, *, waiting: StrOrPromise, arises: Callable[[], bool] = lambda: True
) -> None:
    ARISES[matter] = arises

    @condition(f"restore_{matter}", matter.label, kinds=[ReleaseKind.RESTORE])
    def confirmed(occasion: Occasion) -> Finding:
        url = reverse("restore", args=[occasion.release.pk])
        given = Confirmation.objects.filter(restore=occasion.release.pk, matter=matter)
        for name in given.values_list("by__name", flat=True):
            return Finding(True, gettext("Confirmed by %s.") % name, url)
        if not arises():
            return Finding(True, gettext("The backup has no service client."), url)
        return Finding(False, str(waiting), url)


require_confirmation(
    Matter.ACCESS, waiting=_("Nobody has confirmed that access is as it should be.")
)
require_confirmation(
    Matter.SERVED,
    waiting=_("Finance has not reconciled the served commands with the partners."),
    arises=lambda: Client.objects.exists(),
)


@condition("restore_finished", _("No restore half done"))
def finished(occasion: Occasion) -> Finding:
    """Only a process that was already running can get this far."""
    connection.ensure_connection()
    if unfinished.exists(connection.connection):
        return Finding(False, gettext("The host has yet to run `workbench restore --finish`."))
    return Finding(True, gettext("No restore is waiting to be finished."))
