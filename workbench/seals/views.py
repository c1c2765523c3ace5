from datetime import timedelta

from django.db.models import Q
from django.http import HttpResponse, HttpResponseBase
from django.shortcuts import get_object_or_404, render
from django.utils.translation import gettext
from django.utils.translation import gettext_lazy as _

from workbench.authority.exports import record_export
from workbench.authority.refusals import Conflict, NotPermitted
from workbench.seals import sealing
from workbench.seals.models import Seal, Verification
from workbench.ui import downloads, formats
from workbench.ui.columns import Column
from workbench.ui.filters import Inputs
from workbench.ui.history.queries import visible_entries
from workbench.ui.lists import Listing, Tab, list_page
from workbench.ui.requests import Request

# The worker seals each minute.
LATE = timedelta(minutes=5)
MOST_VERIFICATIONS = 5

COLUMNS = [
    Column(_("Seal"), "number"),
    Column(_("Made"), "at", formats.instant),
    Column(_("Entries"), "entries", formats.number, style="number"),
    Column(_("Up to entry"), "through", style="number extra"),
    Column(_("Signature"), "mac", style="extra long"),
]


def seals(request: Request) -> HttpResponseBase:
    access = request.access
    if not Seal.are_open_to(access):
        raise NotPermitted
    latest = sealing.latest()
    unsealed = visible_entries(access).filter(pk__gt=latest.through if latest else 0)
    since = unsealed.order_by("pk").values_list("at", flat=True).first()
    listing = Listing(
        name="seals",
        title=_("Seals"),
        route="seal",
        columns=COLUMNS,
        sort="-id",
        tabs={"all": Tab(_("All"), Q(), _("Nothing has been sealed yet."))},
        topics="",
        inputs=Inputs({}),  # So that its only tab is not drawn.
        template="seals/seals.html",
        context={
            "latest": latest,
            "late_since": since and access.now - since > LATE and since,
            "verifications": Verification.visible_to(access).order_by("-at")[:MOST_VERIFICATIONS],
        },
    )
    return list_page(request, listing, Seal.visible_to(access))


def seal(request: Request, pk: int) -> HttpResponse:
    found = get_object_or_404(Seal.visible_to(request.access), pk=pk)
    return render(request, "seals/seal.html", {"seal": found})


def seal_file(request: Request, pk: int) -> HttpResponseBase:
    found = get_object_or_404(Seal.visible_to(request.access), pk=pk)
    if not found.is_genuine:
        raise Conflict(gettext("This seal was altered, so it is no use as evidence."))
    record_export(request.actor, what="seal", selection=str(pk))
    text = f"{sealing.seal_to_text(found)}\n".encode()
    return downloads.attachment(iter([text]), f"seal-{pk}.json", "application/json")
