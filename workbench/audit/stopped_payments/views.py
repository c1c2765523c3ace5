from datetime import date
from typing import Any

from django.core.exceptions import ValidationError
from django.db.models import Q
from django.http import HttpResponseBase
from django.shortcuts import render
from django.utils.translation import gettext_lazy as _

from reviews.agreements import views as agreements
from reviews.agreements.models import Agreement
from reviews.agreements.policy import reason_name
from reviews.codes import Status
from workbench.audit.stopped_payments.explanation import as_sheet, explain_month
from workbench.audit.stopped_payments.stops import Stop, stops_of
from workbench.authority.refusals import Invalid
from workbench.forms.fields import MonthField
from workbench.journal.queries import history
from workbench.ui import downloads, formats
from workbench.ui.columns import Column
from workbench.ui.filters import Inputs, asked_in
from workbench.ui.lists import Listing, Tab, list_page, office_filter
from workbench.ui.requests import Request

COLUMNS = [
    *agreements.COLUMNS[:3],
    Column(_("Since"), "status_since", formats.day),
    Column(_("Reason"), "status_reason", reason_name, style="extra long"),
    Column(_("Per diem from"), "per_diem_from", formats.day, style="extra"),
    Column(_("Office"), "case__office__label", style="extra"),
]


def stopped_list(request: Request) -> HttpResponseBase:
    access = request.access
    unpaid = ~Q(status__in=[Status.ACTIVE, Status.PENDING]) | Q(per_diem_from__lte=access.today)
    listing = Listing(
        name="stopped",
        title=_("Stopped payments"),
        route="why",
        columns=COLUMNS,
        sort="reference",
        tabs={
            "stopped": Tab(
                _("Stopped now"), unpaid | Q(monthly_amount=0), _("No payment is stopped.")
            ),
            "all": Tab(_("Every agreement"), Q(), agreements.TABS["all"].empty),
        },
        topics="agreement",
        search=["case__search", "caregiver__search"],
        search_label=_("Search by reference or name"),
        filters=[office_filter(access, "case__office")],
        template="audit/list.html",
        context={"question": _("Open one to see why it stopped, and whether the family was told.")},
    )
    return list_page(request, listing, Agreement.visible_to(access))


def why_stopped(request: Request, pk: int) -> HttpResponseBase:
    """Show why a month's payment stopped, and whether the family was told."""
    access, inputs = request.access, Inputs(asked_in(request))
    agreement = Agreement.load(access, pk)
    entries = list(history("agreement", pk))
    stops = stops_of(agreement, entries, access.policy)
    default = _default_month(stops, access.today)
    month = inputs.read("month", _("Month"), _parse_month, type="month", default=f"{default:%Y-%m}")
    context: dict[str, Any] = {"agreement": agreement, "inputs": inputs}
    if month:
        explanation = explain_month(agreement, month, stops, entries, access)
        if "export" in inputs.asked:
            return downloads.sheet(request, f"stops-{pk}", as_sheet(explanation, access.policy))
        context |= {"explanation": explanation, "damaged": explanation.damaged}
    return render(request, "audit/why.html", context)


def _default_month(stops: list[Stop], today: date) -> date:
    """Return the month in which the latest stop began, or else the current one."""
    return next((stop.since for stop in stops if stop.since <= today), today).replace(day=1)


def _parse_month(typed: str) -> date:
    try:
        month: date = MonthField().clean(typed)
    except ValidationError as error:
        raise Invalid(error.messages[0]) from error
    return month
