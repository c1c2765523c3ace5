"""Bringing a month's payments into line with what is due."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from deliveries.payer.queries import blocked_months
from reviews.payments.calculation import balances, lapsed_adjustments
from reviews.payments.calculation import month_queue as months
from reviews.payments.calculation.balances import Book
from reviews.payments.codes import (
    AdjustmentStage,
    PaymentKind,
    PaymentState,
    QueueState,
    Resolution,
)
from reviews.payments.models import (
    Adjustment,
    Disbursement,
    Month,
    MonthRecord,
    Payment,
    QueuedMonth,
)
from workbench.authority.proofs import Proof
from workbench.database import bulk

# The actions that may repair a month: the worker's, and those that change what a family has.
REPAIRERS = (
    *("payment.reconcile", "payment.return", "adjustment.confirm_recovery"),
    *("adjustment.record_receipt", "adjustment.cancel_receipt", "adjustment.stop_collecting"),
)


@dataclass
class Repairs:
    """The repair table. It gathers the changes for many months, to be written together."""

    voided: list[Payment] = field(default_factory=list)
    written: list[Payment] = field(default_factory=list)
    superseded: list[Adjustment] = field(default_factory=list)
    opened: list[Adjustment] = field(default_factory=list)

    def plan_payments(self, book: Book) -> None:
        if book.has_gone:
            self._check_payouts(book)
        else:
            self._replace(book)

    def _replace(self, book: Book) -> None:
        amount, days = book.due.amount, book.due.days
        for payment in book.payments:
            if (payment.amount, payment.days) == (amount, days) and book.pays_its_payee(payment):
                return
            self.voided.append(payment)
        if amount:
            self.written.append(book.payment(amount, days=days))

    def _check_payouts(self, book: Book) -> None:
        """A top-up or reissue that has not gone must not overpay, or go to the wrong payee.

        A reissue was approved for one payee id, so two officers must decide again on any other.
        """
        for payout in reversed(book.in_state(PaymentState.DUE)):
            adjustment = next(each for each in book.adjustments if each.pk == payout.resolves_id)
            is_misdirected = not book.pays_its_payee(payout)
            if book.gap < 0 or (is_misdirected and adjustment.payee_id):
                self.voided.append(payout)
                self.superseded.append(adjustment)
                book.payments.remove(payout)
                book.adjustments.remove(adjustment)
            elif is_misdirected:
                self.voided.append(payout)
                self.written.append(
                    book.payment(payout.amount, kind=payout.kind, resolves=adjustment)
                )

    def plan_adjustment(self, book: Book) -> None:
        amount = book.outstanding
        made_good = {
            each.payment_id
            for each in book.adjustments
            if each.is_return and (each.resolution == Resolution.REISSUE or each.remaining)
            if each.stage == AdjustmentStage.RESOLVED
        }
        returned = [p for p in book.in_state(PaymentState.RETURNED) if p.pk not in made_good]
        is_return = bool(returned) and amount > 0
        if earlier := book.unresolved:
            if (earlier.amount, earlier.is_return) == (amount, is_return):
                return
            self.superseded.append(earlier)
        if amount:
            self.opened.append(
                Adjustment(
                    agreement=book.agreement,
                    month=book.month,
                    amount=amount,
                    payment=returned[-1] if is_return else book.payments[0],
                    is_return=is_return,
                )
            )


def repair(queued: Sequence[QueuedMonth], *, proof: Proof) -> None:
    """Repair these months and take them off the queue. A fenced one stays until it is settled,
    and so does one with an unresolved command.

    Whoever queues a month holds its case's lock, as the caller must, so no change is missed.
    """
    rows = {(row.agreement_id, row.month): row.pk for row in queued}
    repairs, fenced, free = Repairs(), [], []
    blocked = blocked_months([row.agreement_id for row in queued])
    found = balances.read(rows, proof.access.policy)
    for book in found:
        proof.require_within(*REPAIRERS, case=book.agreement.case)
        if book.in_state(PaymentState.RELEASED) or (book.agreement.pk, book.month) in blocked:
            fenced.append(rows[book.agreement.pk, book.month])
        else:
            repairs.plan_payments(book)
            free.append(book)
    # Voiding a top-up changes its month's gap, so lapses come after that and before adjustments.
    lapsed_adjustments.record([(proof, book) for book in found if book.adjustments])
    for book in free:
        if book.has_gone:
            repairs.plan_adjustment(book)
    _void(repairs.voided, proof)
    _supersede(repairs.superseded, proof)
    write(repairs.written, proof=proof)
    _open(repairs.opened, proof)
    QueuedMonth.objects.filter(pk__in=fenced).update(
        state=QueueState.FENCED, attempts=0, lease_ends_at=None
    )
    QueuedMonth.objects.filter(pk__in=set(rows.values()) - set(fenced)).delete()


def repair_now(record: MonthRecord, *, proof: Proof) -> None:
    """Repair this record's month at once, so that the person who changed it sees what follows."""
    months.add({record.pair: QueueState.WAITING})
    # Money that a restore forgot has to be counted first, and only the worker may do that.
    if all(d.month != record.month for _, d in Disbursement.waiting([record.agreement_id])):
        queued = QueuedMonth.objects.filter(agreement=record.agreement_id, month=record.month)
        repair(list(queued), proof=proof)


def write(payments: Sequence[Payment], *, proof: Proof) -> None:
    _insert(payments)
    for payment in payments:
        proof.require_within(*REPAIRERS, "adjustment.approve", case=payment.agreement.case)
        proof.record(payment, event="payment.write", after=_written(payment))


def write_as_paid(paid: Sequence[Payment], *, instead_of: Sequence[Payment], proof: Proof) -> None:
    """Payments that were made elsewhere take the place of those that were due."""
    _void(instead_of, proof)
    _insert(paid)
    for payment in paid:
        proof.require_within(proof.action.code, case=payment.agreement.case)
        facts = _written(payment) | {"fence": payment.fence}
        proof.record(payment, event="payment.disburse", after=facts)


def _insert(payments: Sequence[Payment]) -> None:
    months = sorted({payment.month for payment in payments})
    Month.objects.bulk_create(map(Month.of, months), ignore_conflicts=True)
    bulk.insert(payments)


def _written(payment: Payment) -> dict[str, object]:
    """All that can never change, so that `verify` can tell if it has."""
    stored = ("recipient_id", "payee_name", "resolves_id")
    return {
        "month": payment.month,
        "amount": payment.amount,
        "payee_id": payment.payee_id,
        "days": payment.days,
        "pays": None if payment.kind == PaymentKind.MONTHLY else payment.kind,
        "stored": {name: getattr(payment, name) for name in stored},
    }


def _void(payments: Sequence[Payment], proof: Proof) -> None:
    for payment in payments:
        payment.state = PaymentState.VOID
        facts = {"month": payment.month, "amount": payment.amount}
        proof.record(payment, event="payment.void", after=facts)
    bulk.update(payments, "state")


def _supersede(adjustments: Sequence[Adjustment], proof: Proof) -> None:
    for adjustment in adjustments:
        adjustment.stage = AdjustmentStage.SUPERSEDED
        proof.record(adjustment, event="adjustment.supersede", after={"month": adjustment.month})
    bulk.update(adjustments, "stage")


def _open(adjustments: Sequence[Adjustment], proof: Proof) -> None:
    bulk.insert(adjustments)
    for adjustment in adjustments:
        stored = {"payment_id": adjustment.payment_id, "is_return": adjustment.is_return}
        facts = {"month": adjustment.month, "amount": adjustment.amount, "stored": stored}
        proof.record(adjustment, event="adjustment.open", after=facts)
