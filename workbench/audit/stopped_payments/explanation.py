"""What stopped or held up one month's payment. The page and its export both show this."""

from collections.abc import Iterator
from dataclasses import dataclass
from datetime import date
from typing import Any

from django.utils.translation import gettext

from deliveries.payer.queries import blocked_months
from reviews.agreements.models import Agreement
from reviews.codes import Status
from reviews.payments.bad_ids import EXPLANATIONS
from reviews.payments.blockers import LACKS_PAYEE_ID, WITH_PAYER, has_ended
from reviews.payments.calculation import balances
from reviews.payments.calculation.proration import Due, in_force, last_day_of
from reviews.payments.codes import PaymentState, QueueState
from reviews.payments.models import Adjustment, Payment
from reviews.payments.queries import with_status
from workbench.audit.stopped_payments.stops import Stop
from workbench.authority.access import AccessContext
from workbench.journal.models import Entry
from workbench.ui import formats


@dataclass(frozen=True)
class MonthExplanation:
    agreement: Agreement
    month: date
    all_stops: list[Stop]
    stops: list[Stop]  # Those that overlap the month.
    no_stop: str  # What to say if none does.
    due: Due | None  # None for a month that is not paid from here.
    holdups: list[str]
    payments: list[Payment]
    adjustments: list[Adjustment]
    damaged: list[Entry]


def explain_month(
    agreement: Agreement,
    month: date,
    stops: list[Stop],
    entries: list[Entry],
    access: AccessContext,
) -> MonthExplanation:
    policy = access.policy
    in_month = with_status(agreement.payments.filter(month=month))
    payments = list(in_month.annotate(lacks_payee_id=LACKS_PAYEE_ID).order_by("-pk"))
    is_payable = month >= agreement.payable_from
    no_stop = gettext("No decision stopped the payment for %(month)s, so no notice of one was due.")
    return MonthExplanation(
        agreement=agreement,
        month=month,
        all_stops=stops,
        stops=[stop for stop in stops if stop.overlaps(month)],
        no_stop=no_stop % {"month": formats.month(month, policy)},
        due=balances.read_one((agreement.pk, month), policy).due if is_payable else None,
        holdups=list(_holdups(agreement, month, payments, access)),
        payments=payments,
        adjustments=list(agreement.adjustments.filter(month=month).order_by("-pk")),
        damaged=[entry for entry in entries if not entry.is_genuine],
    )


def _holdups(
    agreement: Agreement, month: date, payments: list[Any], access: AccessContext
) -> Iterator[str]:
    """Yield what keeps the money from the family although nobody decided to stop it."""
    policy, last = access.policy, last_day_of(month)
    statuses = list(agreement.intervals.order_by("pk").values_list("starts_on", "status"))
    if in_force(statuses, last) in (None, Status.PENDING):
        yield gettext("The agreement had not begun in this month.")
    elif month < agreement.payable_from:
        first = formats.month(agreement.payable_from, policy)
        yield gettext("No month before %s is paid from here.") % first
    if queued := agreement.queued_months.filter(month=month).first():
        sentence = gettext("This month's payment may not be up to date. %s.")
        yield f"{sentence % QueueState(queued.state).label} {queued.error}".strip()
    if (agreement.pk, month) in blocked_months([agreement.pk]):
        yield gettext("A command to the payer for this month is unresolved.")
    states = {
        PaymentState.RELEASED if each.status == WITH_PAYER else each.state for each in payments
    }
    if any(payment.state == PaymentState.DUE and payment.lacks_payee_id for payment in payments):
        yield gettext("The caregiver has no payee id, so the payment cannot be released.")
    elif blocked := [each.status for each in payments if each.status in EXPLANATIONS]:
        yield gettext("The payment cannot be released. %s") % EXPLANATIONS[blocked[0]]
    elif PaymentState.DUE in states and not has_ended(month, access):
        yield gettext("A month is paid once it has ended.")
    elif PaymentState.DUE in states:
        yield gettext("Finance has not released the payment yet.")
    if PaymentState.RELEASED in states:
        yield gettext("The payment is released, and not yet confirmed as paid.")
    if PaymentState.RETURNED in states:
        yield gettext("The bank returned a payment for this month.")
