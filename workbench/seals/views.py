from datetime import timedelta

from django.db.models import Q
from django.http import HttpResponse, HttpResponseBase
from django.shortcuts import get_object_or_404, render
from django.utils.translation import gettext
from django.utils.translation import gettext_lazy as _

from workbench.authority.middleware import Request
from workbench.authority.refusals import Conflict, NotPermitted
from workbench.journal.actions import record_export
from workbench.journal.models import Entry
from workbench.pages import downloads, formats
from workbench.pages.columns import Column
from workbench.pages.filters import Inputs
from workbench.pages.lists import Listing, Tab, list_page
from workbench.seals import saved, sealing
from workbench.seals.models import Seal, Verification

# The worker seals each minute.
LATE = timedelta(minutes=5)
MOST_SPANS = 20
MOST_VERIFICATIONS = 5

COLUMNS = [
    Column(_("Seal"), "number"),
    Column(_("Made"), "at", formats.instant),
    Column(_("Entries"), "entries", formats.number, style="number"),
    Column(_("Up to entry"), "through", style="number extra"),
    Column(_("MAC"), "mac", style="extra long"),
]


def seals(request: Request) -> HttpResponseBase:
    standing = request.standing
    if not Seal.are_open_to(standing):
        raise NotPermitted
    latest = sealing.latest()
    unsealed = Entry.visible_to(standing).filter(pk__gt=latest.through if latest else 0)
    since = unsealed.order_by("pk").values_list("at", flat=True).first()
    listing = Listing(
        name="seals",
        title=_("Seals"),
        route="seal",
        columns=COLUMNS,
        sort="-id",
        tabs={"all": Tab(_("All"), Q(), _("The worker has not sealed anything yet."))},
        topics="",
        inputs=Inputs({}),  # So that its only tab is not drawn.
        template="seals/seals.html",
        context={
            "latest": latest,
            "late_since": since and standing.now - since > LATE and since,
            "verifications": Verification.visible_to(standing).order_by("-at")[:MOST_VERIFICATIONS],
        },
    )
    return list_page(request, listing, Seal.visible_to(standing))


def seal(request: Request, pk: int) -> HttpResponse:
    found = get_object_or_404(Seal.visible_to(request.standing), pk=pk)
    context = {"seal": found, "spans": found.spans[:MOST_SPANS], "more": found.spans[MOST_SPANS:]}
    return render(request, "seals/seal.html", context)


def seal_file(request: Request, pk: int) -> HttpResponseBase:
    found = get_object_or_404(Seal.visible_to(request.standing), pk=pk)
    if not found.is_genuine:
        raise Conflict(gettext("This seal was altered, so it is no use as evidence."))
    record_export(request.actor, what="seal", selection=str(pk))
    text = f"{saved.as_text(found)}\n".encode()
    return downloads.attachment(iter([text]), f"seal-{pk}.json", "application/json")
