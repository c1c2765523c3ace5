"""Everything that decides an agreement's month, read for many at once under their cases' locks."""

from collections import defaultdict
from collections.abc import Collection, Iterable
from dataclasses import dataclass
from datetime import date
from decimal import Decimal
from typing import Any

from babel.numbers import get_currency_precision
from django.db.models import prefetch_related_objects

from deliveries.recipients.models import Recipient
from reviews.agreements.models import Agreement, Handover, Interval, Terms
from reviews.payments.calculation.proration import Due, prorate
from reviews.payments.codes import (
    UNRESOLVED,
    AdjustmentStage,
    PaymentKind,
    PaymentState,
    Resolution,
)
from reviews.payments.models import Adjustment, Payment
from workbench.authority.policy import Policy
from workbench.tables.identifiers import clean_identifier

Pair = tuple[int, date]  # An agreement's id, and a month.


@dataclass
class Book:
    """One agreement's month."""

    agreement: Agreement
    month: date
    due: Due
    payee: Recipient
    payments: list[Payment]  # Oldest first, and none void.
    adjustments: list[Adjustment]  # None superseded.

    def in_state(self, *states: PaymentState) -> list[Payment]:
        return [payment for payment in self.payments if payment.state in states]

    @property
    def paid_to(self) -> tuple[Recipient, str]:
        """Whom the month's next payment goes to, and under which payee id.

        The payee that two officers chose for a reissue holds until an id on record changes.
        """
        for each in reversed(self.adjustments):
            if each.stage == AdjustmentStage.RESOLVED and (chosen := each.recipient):
                is_theirs = (
                    chosen == self.payee or clean_identifier(chosen.payee_id) == each.payee_id
                )
                is_current = each.payee_id_on_record == self.payee.payee_id
                if is_theirs and is_current and not chosen.merged_into_id:
                    return chosen, each.payee_id
        # Version 0.1.0 stored ids as typed. One that has nothing visible stays, and is blocked.
        return self.payee, clean_identifier(self.payee.payee_id) or self.payee.payee_id

    def pays_its_payee(self, payment: Payment) -> bool:
        recipient, payee_id = self.paid_to
        return (payment.recipient_id, payment.payee_id) == (recipient.pk, payee_id)

    @property
    def unresolved(self) -> Adjustment | None:
        return next((each for each in self.adjustments if each.stage in UNRESOLVED), None)

    @property
    def paid(self) -> Decimal:
        """What has been paid and not returned, or is about to be paid."""
        payments = self.in_state(PaymentState.DUE, PaymentState.RELEASED, PaymentState.DISBURSED)
        return sum((payment.amount for payment in payments), Decimal(0))

    @property
    def collected(self) -> Decimal:
        return sum((each.collected for each in self.adjustments), Decimal(0))

    @property
    def gap(self) -> Decimal:
        """How much less than is due the family has. It is negative if they have too much."""
        return self.due.amount - self.paid + self.collected

    @property
    def to_collect(self) -> Decimal:
        return self._remaining(Resolution.RECOVERY)

    @property
    def written_off(self) -> Decimal:
        return self._remaining(Resolution.WRITE_OFF)

    @property
    def outstanding(self) -> Decimal:
        """The part of the gap that no recovery or write-off covers, once lapses are recorded."""
        return self.gap - (self.to_collect + self.written_off).copy_sign(self.gap)

    def _remaining(self, resolution: Resolution) -> Decimal:
        found = (each.remaining for each in self.adjustments if each.resolution == resolution)
        return sum(found, Decimal(0))

    def payment(self, amount: Decimal, **fields: Any) -> Payment:
        """A new one, unsaved, that pins the month's payee."""
        recipient, payee_id = self.paid_to
        return Payment(
            agreement=self.agreement,
            month=self.month,
            amount=amount,
            recipient_id=recipient.pk,
            payee_id=payee_id,
            payee_name=recipient.name,
            **fields,
        )

    @property
    def has_gone(self) -> bool:
        return bool(self.in_state(PaymentState.DISBURSED, PaymentState.RETURNED))

    def paid_elsewhere(self, amount: Decimal, *, payee_id: str, fence: str) -> Payment:
        """A new one that has gone already. It is the month's own, unless that has gone too."""
        kind: dict[str, Any] = (
            {"kind": PaymentKind.SECOND} if self.has_gone else {"days": self.due.days}
        )
        paid = self.payment(amount, state=PaymentState.DISBURSED, fence=fence, **kind)
        if payee_id and payee_id != paid.payee_id:
            paid.payee_id, paid.payee_name = payee_id, ""
        return paid


def read(pairs: Collection[Pair], policy: Policy) -> list[Book]:
    ids = sorted({pk for pk, _month in pairs})
    agreements = Agreement.objects.select_related("case__owner", "caregiver").only(
        *("payable_from", "per_diem_from", "caregiver__name", "caregiver__payee_id"),
        *("caregiver__merged_into", "caregiver__death"),
        *("case__reference", "case__office", "case__restricted", "case__owner__name"),
    )
    by_id = {agreement.pk: agreement for agreement in agreements.filter(pk__in=ids)}
    # Few have ever changed caregiver, and prefetching for the rest would cost more than it all.
    changed = set(Handover.objects.filter(agreement__in=ids).values_list("agreement", flat=True))
    prefetch_related_objects([by_id[pk] for pk in changed], "handovers__former")
    statuses = _histories(Interval, ids, "status")
    terms = _histories(Terms, ids, "monthly_amount")
    these = {"agreement__in": ids, "month__in": {month for _pk, month in pairs}}
    payments = _by_pair(Payment.objects.filter(**these).exclude(state=PaymentState.VOID), by_id)
    live = Adjustment.objects.filter(**these).exclude(stage=AdjustmentStage.SUPERSEDED)
    adjustments = _by_pair(live.prefetch_related("recipient"), by_id)
    places = get_currency_precision(policy.agency.currency)
    books = []
    for pk, month in pairs:
        agreement = by_id[pk]
        due = prorate(
            month,
            statuses=statuses[pk] if month >= agreement.payable_from else (),
            terms=terms[pk],
            per_diem_from=agreement.per_diem_from,
            places=places,
        )
        payee = _after_merges(agreement.payee_for(month)) if pk in changed else agreement.caregiver
        books.append(
            Book(agreement, month, due, payee, payments[pk, month], adjustments[pk, month])
        )
    return books


def _after_merges(recipient: Recipient) -> Recipient:
    """Return the record that is paid in this one's place, which is itself unless it was merged."""
    return _after_merges(recipient.merged_into) if recipient.merged_into else recipient


def _histories(
    model: type[Interval | Terms], ids: list[int], value: str
) -> dict[int, list[tuple[date, Any]]]:
    histories = defaultdict(list)
    rows = model.objects.filter(agreement__in=ids).order_by("pk")
    for pk, since, what in rows.values_list("agreement", "starts_on", value):
        histories[pk].append((since, what))
    return histories


def _by_pair(rows: Iterable[Any], agreements: dict[int, Agreement]) -> dict[Pair, list[Any]]:
    grouped = defaultdict(list)
    for row in sorted(rows, key=lambda row: row.pk):
        row.agreement = agreements[row.agreement_id]
        grouped[row.pair].append(row)
    return grouped
