"""The pages of one entry, of the reports, and of stopped payments."""

from collections.abc import Sequence
from datetime import date
from itertools import groupby
from operator import attrgetter
from typing import Any

from django.core.exceptions import ValidationError
from django.db.models import Q, QuerySet
from django.http import HttpResponse, HttpResponseBase
from django.shortcuts import get_object_or_404, render
from django.template.loader import render_to_string
from django.utils.translation import gettext_lazy as _

from reviews.agreements import views as agreements
from reviews.agreements.models import Agreement
from reviews.agreements.policy import reason_name
from reviews.codes import Status
from workbench.audit.explanation import MonthExplanation
from workbench.audit.reports import REPORTS
from workbench.audit.stops import notices_of, stops_of
from workbench.authority.access import AccessContext
from workbench.authority.actors import Via
from workbench.authority.clock import business_day
from workbench.authority.refusals import Invalid, NotFound
from workbench.forms.fields import MonthField
from workbench.journal.models import Entry
from workbench.journal.queries import history
from workbench.ui import charts, downloads, formats
from workbench.ui.columns import Column
from workbench.ui.downloads import Sheet
from workbench.ui.filters import Inputs, asked_in
from workbench.ui.history.entries import describe
from workbench.ui.history.queries import visible_entries
from workbench.ui.lists import Listing, Tab, list_page, office_filter
from workbench.ui.requests import Request

RECALCULATIONS = ("payment.write", "payment.void", "adjustment.open", "adjustment.supersede")
# The facts that say from when a change affects payments. Moving a date affects the old one too.
EFFECTIVE_DATE_FACTS = {
    "after": ("status_since", "effective_on", "per_diem_from", "first_month"),
    "before": ("effective_on", "per_diem_from"),
}


def entry(request: Request, pk: int) -> HttpResponse:
    access = request.access
    found = get_object_or_404(visible_entries(access), pk=pk)
    if not found.is_genuine:
        return render(request, "audit/forged.html", {"entry": found})
    context = {
        "entry": found,
        "description": describe(found, access.policy),
        "via": Via(found.facts["via"]).label,
        "effects": _effects_of(found, access),
    }
    return render(request, "audit/entry.html", context)


def _effects_of(entry: Entry, access: AccessContext) -> dict[str, Sequence[object]]:
    """Return the effects of an entry about a case. Whoever sees the entry sees its whole case."""
    if entry.case_id is None:
        return {}
    entries = history("case", entry.case_id).reverse()
    transactions = [
        list(each) for _key, each in groupby(entries, attrgetter("at", "actor_id", "run"))
    ]
    own = next((each for each in transactions if entry in each), [])
    caused = _recalculations(transactions, access)
    return {
        "same_transaction": [e for e in own if e != entry and e.action != "event.prepared"],
        "notices": notices_of(entry) if any(e.action == "delivery.prepared" for e in own) else [],
        "payments": [each for each, transaction in caused.items() if transaction is own],
        # If the entry is a recalculation, this is the change that called for it.
        "causes": [each for each in caused.get(entry, ()) if _effective_from([each])],
    }


def _recalculations(
    transactions: list[list[Entry]], access: AccessContext
) -> dict[Entry, list[Entry]]:
    """Map each recalculation to the last change that queued its month.

    A change queues the months from its effective date to the day on which it was made.
    """
    caused: dict[Entry, list[Entry]] = {}
    changes: list[tuple[date, date, list[Entry]]] = []
    for transaction in transactions:
        for entry in transaction:
            if entry.action in RECALCULATIONS and entry.facts.get("proof") == "payment.reconcile":
                month = date.fromisoformat(entry.facts["after"]["month"])
                for first, last, change in changes:
                    if first <= month <= last:
                        caused[entry] = change
        if since := _effective_from(transaction):
            made_on = business_day(transaction[0].at, access.policy.agency.time_zone)
            changes.append((since.replace(day=1), made_on, transaction))
    return caused


def _effective_from(transaction: Sequence[Entry]) -> date | None:
    days = [
        date.fromisoformat(day)
        for entry in transaction
        if entry.subject_type == "agreement" and entry.action != "sweep.handoff"
        for side, names in EFFECTIVE_DATE_FACTS.items()
        for name in names
        if (day := entry.facts.get(side, {}).get(name))
    ]
    return min(days, default=None)


ROWS_UNFOLDED = 8


def reports(request: Request) -> HttpResponse:
    return render(request, "audit/reports.html", {"reports": REPORTS.values()})


def report(request: Request, slug: str) -> HttpResponseBase:
    if not (found := REPORTS.get(slug)):
        raise NotFound
    access, inputs = request.access, Inputs(asked_in(request))

    def overview(rows: QuerySet[Any], url: str) -> str:
        figures = found.figures(rows, access)
        context = {
            "figures": figures,
            "bars": charts.horizontal_bars(figures.chart),
            "first_rows": figures.table[:ROWS_UNFOLDED],
            "other_rows": figures.table[ROWS_UNFOLDED:],
            "here": url,
        }
        return render_to_string("audit/figures.html", context)

    def table(rows: QuerySet[Any], order: object) -> Sheet:
        figures = found.figures(rows.order_by(), access)
        return Sheet(figures.header, figures.table)

    listing = Listing(
        name=slug,
        title=found.title,
        route=found.route,
        columns=found.columns,
        sort=found.sort,
        tabs={"all": Tab(found.question, Q(), found.empty, annotations=found.annotations)},
        topics=found.topics,
        filters=[office_filter(access, found.office)],
        inputs=inputs,
        overview=overview,
        sheets={"figures": table},
        template="audit/list.html",
        context={"question": found.question},
    )
    return list_page(request, listing, found.rows(access, inputs))


STOPPED_COLUMNS = [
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
        columns=STOPPED_COLUMNS,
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
    # The month in which the latest stop began, or else the current one.
    default = next((stop.since for stop in stops if stop.since <= access.today), access.today)
    month = inputs.read("month", _("Month"), _parse_month, type="month", default=f"{default:%Y-%m}")
    context: dict[str, Any] = {"agreement": agreement, "inputs": inputs}
    if month:
        explanation = MonthExplanation(agreement, month, stops, entries, access)
        if "export" in inputs.asked:
            return downloads.sheet(request, f"stops-{pk}", explanation.as_sheet())
        context |= {"explanation": explanation, "damaged": explanation.damaged}
    return render(request, "audit/why.html", context)


def _parse_month(typed: str) -> date:
    try:
        month: date = MonthField().clean(typed)
    except ValidationError as error:
        raise Invalid(error.messages[0]) from error
    return month
