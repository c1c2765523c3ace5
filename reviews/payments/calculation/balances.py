"""What an agreement's month is due, what it has paid, and whom its next payment goes to."""

from collections import defaultdict
from collections.abc import Collection, Iterable
from dataclasses import dataclass
from datetime import date
from decimal import Decimal
from typing import Any, NamedTuple

from babel.numbers import get_currency_precision
from django.core.exceptions import ValidationError
from django.db.models import prefetch_related_objects
from django.utils.translation import gettext as _

from deliveries.payer.queries import blocked_months
from deliveries.recipients.models import Recipient
from reviews.agreements.models import Agreement, Handover, Interval, Terms
from reviews.payments.calculation.proration import Due, prorate
from reviews.payments.codes import (
    PAID_OR_TO_PAY,
    PAID_OUT,
    AdjustmentStage,
    PaymentKind,
    PaymentState,
    Resolution,
)
from reviews.payments.models import Adjustment, MonthKey, Payment
from workbench.authority.policy import Policy
from workbench.tables.identifiers import check_identifier, clean_identifier


class Payee(NamedTuple):
    recipient: Recipient
    payee_id: str


def caregiver_for(agreement: Agreement, month: date) -> Recipient:
    """Return the month's caregiver or, if that record was merged, the record that was kept."""
    caregiver = agreement.payee_for(month)
    while caregiver.merged_into:
        caregiver = caregiver.merged_into
    return caregiver


def choose_payee(caregiver: Recipient, adjustments: Iterable[Adjustment]) -> Payee:
    """Return whom a month's next payment goes to, given its caregiver and its adjustments.

    The payee that two officers last chose for a reissue holds until an id on record changes.
    """
    for each in sorted(adjustments, key=lambda each: each.pk, reverse=True):
        if each.stage == AdjustmentStage.RESOLVED and (chosen := each.recipient):
            is_theirs = chosen == caregiver or clean_identifier(chosen.payee_id) == each.payee_id
            is_current = each.payee_id_on_record == caregiver.payee_id
            if is_theirs and is_current and not chosen.merged_into_id:
                return Payee(chosen, each.payee_id)
    # Version 0.1.0 stored ids as typed. One with no visible character stays, and is blocked.
    return Payee(caregiver, clean_identifier(caregiver.payee_id) or caregiver.payee_id)


def payee_for(agreement: Agreement, month: date) -> Payee:
    """Return whom one month's next payment goes to. `read` finds it for many at once."""
    return choose_payee(caregiver_for(agreement, month), agreement.adjustments.filter(month=month))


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

    def payee_with_id(self, payee_id: str) -> Payee:
        """Return who is paid under this id. Raise ValidationError if it is not this family's."""
        check_identifier(payee_id)
        holders = list(Recipient.objects.filter(Recipient.has_payee_id(payee_id)))
        if not holders:
            return Payee(self.caregiver, payee_id)
        for caregiver in (self.caregiver, self.agreement.caregiver):
            if caregiver in holders:
                return Payee(caregiver, clean_identifier(caregiver.payee_id))
        raise ValidationError(_("The payee ID %s belongs to another caregiver.") % payee_id)

    def goes_to_payee(self, payment: Payment) -> bool:
        recipient, payee_id = self.payee
        return (payment.recipient_id, payment.payee_id) == (recipient.pk, payee_id)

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
    if not keys:
        return []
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
