from dataclasses import replace
from typing import Any, cast

from django.db.models import Q
from django.http import HttpResponse, HttpResponseBase
from django.shortcuts import render
from django.utils.translation import gettext_lazy as _

from cutover.releases.models import ReleaseState
from cutover.restore import queries, store
from cutover.restore.actions import Confirm, ListPaid, PaidMany
from cutover.restore.models import ConfirmationKind, Restore
from cutover.restore.partner_holds import LIST_SERVED
from cutover.restore.queries import lost_changes_for, needs_confirmation
from deliveries.ledger import restoring
from reviews.payments import columns
from reviews.payments.blockers import ON_ITS_WAY
from reviews.payments.queries import with_status
from workbench.authority.access import AccessContext
from workbench.authority.refusals import NotFound
from workbench.authority.roles import Role
from workbench.ui.lists import Listing, Tab, list_page, office_filter
from workbench.ui.offers import offer
from workbench.ui.requests import Request

UPLOAD_ACTIONS = {ConfirmationKind.PAYMENTS: ListPaid.code, ConfirmationKind.SERVED: LIST_SERVED}
RECONCILERS = (Role.FINANCE, Role.AUDITOR)
MAX_UNMATCHED = 50

PAYMENTS = Listing(
    name="payments-since-backup",
    title=_("Payments that may have been made"),
    route="payment",
    columns=[*columns.PAYMENTS[:2], columns.MONTH, *columns.PAYMENTS[2:]],
    sort="id",
    tabs={},
    topics="payment",
    search=["agreement__case__search"],
    search_label=_("Search by reference or name"),
    bulk=[PaidMany.code],
    template="restore/payments.html",
)


def restore(request: Request, pk: int) -> HttpResponse:
    access = request.access
    found = Restore.load(access, pk)
    context: dict[str, Any] = {
        "restore": found,
        "is_under_way": found.release.state == ReleaseState.UNDER_WAY,
        "lists_payments": access.holds(*RECONCILERS),
        "possible_repeat": restoring.general_possible_repeats(access.today)
        .order_by("kind", "-pk")
        .first()
        if found.is_latest()
        else None,
        "lost": lost_changes_for(found, access),
        "catch_up": [offer(access, restoring.CAUGHT_UP, found)],
        **{f"{kind}_panel": _confirmation_panel(kind, found, access) for kind in ConfirmationKind},
    }
    if access.covers(None, *RECONCILERS):
        unmatched = queries.unmatched(found, access).order_by("pk")[:MAX_UNMATCHED]
        context |= {"figures": queries.figures(found, access), "unmatched": unmatched}
    return render(request, "restore/restore.html", context)


def payment_list(request: Request, pk: int) -> HttpResponseBase:
    access = request.access
    found = Restore.load(access, pk)
    if not access.holds(*RECONCILERS):
        raise NotFound
    listing = replace(
        PAYMENTS,
        tabs={
            "due": Tab(_("Still due"), queries.STILL_DUE, _("Nothing is due."), counted=True),
            "released": Tab(_("On their way"), ON_ITS_WAY, _("None was on its way."), counted=True),
            "paid": Tab(_("Paid since"), Q(fence=found.origin), _("None is recorded as paid.")),
        },
        filters=[office_filter(access, "agreement__case__office")],
        context={"restore": found},
    )
    return list_page(request, listing, with_status(queries.of_past_months(access)))


def _confirmation_panel(
    kind: ConfirmationKind, restore: Restore, access: AccessContext
) -> dict[str, Any]:
    confirm = offer(access, store.CONFIRM_ACTIONS[kind], restore)
    uploads = [offer(access, UPLOAD_ACTIONS[kind], restore)] if kind in UPLOAD_ACTIONS else []
    return {
        "is_needed": needs_confirmation(kind),
        "confirmation": restore.confirmations.filter(matter=kind).select_related("by").first(),
        "offers": [*uploads, confirm],
        # Evidence may name a case or a person.
        "shows_evidence": access.covers(None, Role.AUDITOR, *cast(Confirm, confirm.action).roles),
    }
