"""What an agreement's month is due and what it has paid, read for many months at once."""

from collections import defaultdict
from collections.abc import Collection, Iterable
from dataclasses import dataclass
from datetime import date
from decimal import Decimal
from typing import Any

from babel.numbers import get_currency_precision
from django.db.models import prefetch_related_objects

from deliveries.payer.queries import blocked_months
from deliveries.recipients.models import Recipient
from reviews.agreements.models import Agreement, Handover, Interval, Terms
from reviews.payments.calculation.payees import Payee, caregiver_for, choose_payee
from reviews.payments.calculation.proration import Due, prorate
from reviews.payments.codes import (
    PAID_OR_TO_PAY,
    PAID_OUT,
    UNRESOLVED,
    AdjustmentStage,
    PaymentKind,
    PaymentState,
    Resolution,
)
from reviews.payments.models import Adjustment, MonthKey, Payment
from workbench.authority.policy import Policy


@dataclass
class MonthBalance:
    """One month of one agreement, with everything that decides what it should still pay."""

    agreement: Agreement
    month: date
    due: Due
    caregiver: Recipient  # The month's, who may be a former one.
    payments: list[Payment]  # Oldest first, without the void ones.
    adjustments: list[Adjustment]  # Oldest first, without the superseded ones.

    @property
    def key(self) -> MonthKey:
        return self.agreement.pk, self.month

    def in_state(self, *states: PaymentState) -> list[Payment]:
        return [payment for payment in self.payments if payment.state in states]

    @property
    def has_paid_out(self) -> bool:
        return bool(self.in_state(*PAID_OUT))

    @property
    def payee(self) -> Payee:
        return choose_payee(self.caregiver, self.adjustments)

    def goes_to_payee(self, payment: Payment) -> bool:
        recipient, payee_id = self.payee
        return (payment.recipient_id, payment.payee_id) == (recipient.pk, payee_id)

    @property
    def unresolved_adjustment(self) -> Adjustment | None:
        return next((each for each in self.adjustments if each.stage in UNRESOLVED), None)

    @property
    def paid(self) -> Decimal:
        """Return what has been paid and not returned, or is about to be paid."""
        return sum((payment.amount for payment in self.in_state(*PAID_OR_TO_PAY)), Decimal(0))

    @property
    def collected(self) -> Decimal:
        return sum((each.collected for each in self.adjustments), Decimal(0))

    @property
    def shortfall(self) -> Decimal:
        """Return how much less than is due the family has. It is negative if they have too much."""
        return self.due.amount - self.paid + self.collected

    @property
    def to_collect(self) -> Decimal:
        return self._remaining(Resolution.RECOVERY)

    @property
    def written_off(self) -> Decimal:
        return self._remaining(Resolution.WRITE_OFF)

    @property
    def outstanding(self) -> Decimal:
        """Return the part of the shortfall that no recovery or write-off covers."""
        return self.shortfall - (self.to_collect + self.written_off).copy_sign(self.shortfall)

    def _remaining(self, resolution: Resolution) -> Decimal:
        found = (each.remaining for each in self.adjustments if each.resolution == resolution)
        return sum(found, Decimal(0))

    def new_payment(self, amount: Decimal, **fields: Any) -> Payment:
        """Return an unsaved payment to the month's payee."""
        recipient, payee_id = self.payee
        return Payment(
            agreement=self.agreement,
            month=self.month,
            amount=amount,
            recipient_id=recipient.pk,
            payee_id=payee_id,
            payee_name=recipient.name,
            **fields,
        )

    def new_external_payment(self, amount: Decimal, *, fence: str) -> Payment:
        """Return an unsaved payment that was made elsewhere: the monthly one, or a second one."""
        kind: dict[str, Any] = (
            {"kind": PaymentKind.SECOND} if self.has_paid_out else {"days": self.due.days}
        )
        return self.new_payment(amount, state=PaymentState.DISBURSED, fence=fence, **kind)


def read(keys: Collection[MonthKey], policy: Policy) -> list[MonthBalance]:
    """Return these months' balances, in order. To act on them, lock their cases first."""
    ids = sorted({pk for pk, _month in keys})
    agreements = Agreement.objects.select_related("case__owner", "caregiver").only(
        *("payable_from", "per_diem_from", "caregiver__name", "caregiver__payee_id"),
        *("caregiver__merged_into", "caregiver__death"),
        *("case__reference", "case__office", "case__restricted", "case__owner__name"),
    )
    by_id = {agreement.pk: agreement for agreement in agreements.filter(pk__in=ids)}
    # Few have ever changed caregiver, and prefetching for all would more than double the cost.
    handed_over = set(
        Handover.objects.filter(agreement__in=ids).values_list("agreement", flat=True)
    )
    prefetch_related_objects([by_id[pk] for pk in handed_over], "handovers__former")
    statuses = _histories(Interval, ids, "status")
    terms = _histories(Terms, ids, "monthly_amount")
    of_these_months = {"agreement__in": ids, "month__in": {month for _pk, month in keys}}
    payments = _by_month(
        Payment.objects.filter(**of_these_months).exclude(state=PaymentState.VOID), by_id
    )
    live = Adjustment.objects.filter(**of_these_months).exclude(stage=AdjustmentStage.SUPERSEDED)
    adjustments = _by_month(live.prefetch_related("recipient"), by_id)
    places = get_currency_precision(policy.agency.currency)
    balances = []
    for pk, month in keys:
        agreement = by_id[pk]
        due = prorate(
            month,
            statuses=statuses[pk] if month >= agreement.payable_from else (),
            terms=terms[pk],
            per_diem_from=agreement.per_diem_from,
            places=places,
        )
        caregiver = caregiver_for(agreement, month) if pk in handed_over else agreement.caregiver
        balances.append(
            MonthBalance(
                agreement, month, due, caregiver, payments[pk, month], adjustments[pk, month]
            )
        )
    return balances


def read_one(key: MonthKey, policy: Policy) -> MonthBalance:
    return read([key], policy)[0]


def fenced_months(balances: Collection[MonthBalance]) -> set[MonthKey]:
    """Return the months that must not change, because a batch or a command is unsettled."""
    blocked = blocked_months([each.agreement.pk for each in balances])
    return {
        each.key for each in balances if each.key in blocked or each.in_state(PaymentState.RELEASED)
    }


def _histories(
    model: type[Interval | Terms], ids: list[int], value: str
) -> dict[int, list[tuple[date, Any]]]:
    histories = defaultdict(list)
    rows = model.objects.filter(agreement__in=ids).order_by("pk")
    for pk, since, what in rows.values_list("agreement", "starts_on", value):
        histories[pk].append((since, what))
    return histories


def _by_month(rows: Iterable[Any], agreements: dict[int, Agreement]) -> dict[MonthKey, list[Any]]:
    grouped = defaultdict(list)
    for row in sorted(rows, key=lambda row: row.pk):
        row.agreement = agreements[row.agreement_id]
        grouped[row.month_key].append(row)
    return grouped
