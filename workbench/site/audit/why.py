"""Why did this payment stop, and was the family told?"""

from collections.abc import Iterator
from datetime import date
from typing import Any

from django.core.exceptions import ValidationError
from django.db.models import Q
from django.http import HttpResponseBase
from django.shortcuts import render
from django.utils.translation import gettext, pgettext_lazy
from django.utils.translation import gettext_lazy as _

from deliveries.commands.queries import blocked_months
from reviews.agreements import views as agreements
from reviews.agreements.models import Agreement
from reviews.codes import Status
from reviews.payments import books
from reviews.payments.codes import State, Wait
from reviews.payments.models import Payment
from reviews.payments.proration import in_force, last_day_of
from reviews.policy import reason_name
from workbench.authority.middleware import Request
from workbench.authority.refusals import Invalid
from workbench.authority.standing import Standing
from workbench.journal import wording
from workbench.journal.queries import history
from workbench.pages import downloads, formats
from workbench.pages.columns import Column
from workbench.pages.fields import MonthField
from workbench.pages.filters import Inputs, asked_in
from workbench.pages.lists import Listing, Tab, list_page, office_filter
from workbench.site.audit.stops import Stop, stops_of

COLUMNS = [
    *agreements.COLUMNS[:3],
    Column(_("Since"), "status_since", formats.day),
    Column(_("Reason"), "status_reason", reason_name, style="extra long"),
    Column(_("Per diem from"), "per_diem_from", formats.day, style="extra"),
    Column(_("Office"), "case__office__name", style="extra"),
]
HEADER = [
    *(_("Reference"), _("What"), _("Reason")),
    *(pgettext_lazy("period", "From"), pgettext_lazy("period", "To")),
    *(_("Entry"), _("When"), _("Who")),
    *(_("Why"), _("Was the family told?"), _("Notice"), _("Channel"), _("Address"), _("Outcome")),
    *(_("Reply"), _("Text")),
]


def stopped(request: Request) -> HttpResponseBase:
    standing = request.standing
    unpaid = ~Q(status__in=[Status.ACTIVE, Status.PENDING]) | Q(per_diem_from__lte=standing.today)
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
        filters=[office_filter(standing, "case__office")],
        template="audit/list.html",
        context={"question": _("Open one to see why it stopped, and whether the family was told.")},
    )
    return list_page(request, listing, Agreement.visible_to(standing))


def why(request: Request, pk: int) -> HttpResponseBase:
    standing, inputs = request.standing, Inputs(asked_in(request))
    agreement = Agreement.load(standing, pk)
    entries = list(history("agreement", pk))
    stops = stops_of(agreement, entries, standing.policy)
    damaged = [entry for entry in entries if not entry.is_genuine]
    if "export" in inputs.asked:
        rows = list(_rows(agreement, stops, standing))
        rows += [_filled([agreement, wording.DAMAGED, None, None, None, e.pk]) for e in damaged]
        return downloads.sheet(request, f"stops-{pk}", downloads.Sheet(HEADER, rows))
    usual = _month_in_question(stops, standing.today)
    month = inputs.read("month", _("Month"), _month, type="month", default=f"{usual:%Y-%m}")
    context: dict[str, Any] = {"agreement": agreement, "inputs": inputs}
    if month:
        payments = list(agreement.payments.filter(month=month).order_by("-pk"))
        context |= {
            "month": month,
            "damaged": damaged,
            "every_stop": stops,
            "stops": [stop for stop in stops if stop.touches(month)],
            "due": books.read([(pk, month)], standing.policy)[0].due,
            "payments": payments,
            "adjustments": agreement.adjustments.filter(month=month).order_by("-pk"),
            "holdups": list(_holdups(agreement, month, payments, standing)),
        }
    return render(request, "audit/why.html", context)


def _month_in_question(stops: list[Stop], today: date) -> date:
    """That in which the last stop began, if one has."""
    return next((stop.since for stop in stops if stop.since <= today), today).replace(day=1)


def _month(typed: str) -> date:
    try:
        month: date = MonthField().clean(typed)
    except ValidationError as error:
        raise Invalid(error.messages[0]) from error
    return month


def _holdups(
    agreement: Agreement, month: date, payments: list[Payment], standing: Standing
) -> Iterator[str]:
    """What keeps money from a family although nobody decided to stop it. No notice tells of it."""
    policy, last = standing.policy, last_day_of(month)
    statuses = list(agreement.intervals.order_by("pk").values_list("starts_on", "status"))
    if in_force(statuses, last) in (None, Status.PENDING):
        yield gettext("The agreement had not begun in this month.")
    elif month < agreement.payable_from:
        first = formats.month(agreement.payable_from, policy)
        yield gettext("No month before %s is paid from here.") % first
    if queued := agreement.queued_months.filter(month=month).first():
        yield f"{Wait(queued.state).label}. {queued.error}"
    if (agreement.pk, month) in blocked_months([agreement.pk]):
        yield gettext("A command to the payer for this month is unresolved.")
    states = {payment.state for payment in payments}
    if any(payment.state == State.DUE and not payment.payee_id for payment in payments):
        yield gettext("The caregiver has no payee id, so the payment cannot be released.")
    elif State.DUE in states and last >= standing.today:
        yield gettext("A month is paid once it has ended.")
    elif State.DUE in states:
        yield gettext("Finance has not released the payment yet.")
    if State.RELEASED in states:
        yield gettext("The payment is released, and not yet confirmed as paid.")
    if State.RETURNED in states:
        yield gettext("The bank returned a payment for this month.")


def _rows(agreement: Agreement, stops: list[Stop], standing: Standing) -> Iterator[list[object]]:
    """One for each notice of each stop."""
    for stop in stops:
        decided: list[object] = [None] * 4
        if entry := stop.decision:
            at = entry.at.astimezone(standing.policy.agency.time_zone).replace(microsecond=0)
            decided = [entry.pk, at, wording.who(entry.facts), entry.facts.get("reason")]
        own = [
            agreement,
            stop.label,
            stop.reason,
            stop.since,
            stop.until,
            *decided,
            stop.told.label,
        ]
        for row in stop.notices:
            sent = [row.get_channel_display(), row.address, row.sentence, row.reply, row.body]
            yield [*own, row.subject, *sent]
        if not stop.notices:
            yield _filled(own)


def _filled(row: list[object]) -> list[object]:
    return row + [None] * (len(HEADER) - len(row))
