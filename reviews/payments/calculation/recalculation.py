"""Brings a month's payments into line with what is due."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from reviews.payments.calculation import balances, month_queue
from reviews.payments.calculation.balances import MonthBalance
from reviews.payments.codes import (
    UNRESOLVED,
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

# The worker's action, and those that change how much a family has.
RECALCULATING_ACTIONS = (
    *("payment.reconcile", "payment.return", "adjustment.confirm_recovery"),
    *("adjustment.record_receipt", "adjustment.cancel_receipt", "adjustment.stop_collecting"),
)


@dataclass
class PlannedChanges:
    """The changes that many months need, gathered so that they can be written together."""

    voided: list[Payment] = field(default_factory=list)
    added: list[Payment] = field(default_factory=list)
    superseded: list[Adjustment] = field(default_factory=list)
    opened: list[Adjustment] = field(default_factory=list)

    def plan_monthly_payment(self, balance: MonthBalance) -> None:
        amount, days = balance.due.amount, balance.due.days
        for payment in balance.payments:
            if (payment.amount, payment.days) == (amount, days) and balance.goes_to_payee(payment):
                return
            self.voided.append(payment)
        if amount:
            self.added.append(balance.new_payment(amount, days=days))

    def plan_payouts(self, balance: MonthBalance) -> None:
        """Void each unreleased top-up or reissue that would overpay or go to the wrong payee.

        A reissue was approved for one payee id, so two officers must decide again on any other.
        """
        for payout in reversed(balance.in_state(PaymentState.DUE)):
            adjustment = next(each for each in balance.adjustments if each.pk == payout.resolves_id)
            is_misdirected = not balance.goes_to_payee(payout)
            if balance.shortfall < 0 or (is_misdirected and adjustment.payee_id):
                self.voided.append(payout)
                self.superseded.append(adjustment)
                balance.payments.remove(payout)
                balance.adjustments.remove(adjustment)
            elif is_misdirected:
                self.voided.append(payout)
                self.added.append(
                    balance.new_payment(payout.amount, kind=payout.kind, resolves=adjustment)
                )

    def plan_adjustment(self, balance: MonthBalance) -> None:
        """Open an adjustment for what is outstanding, in place of any that has become wrong."""
        amount = balance.outstanding
        made_good = {
            each.payment_id
            for each in balance.adjustments
            if each.is_return and (each.resolution == Resolution.REISSUE or each.remaining)
            if each.stage == AdjustmentStage.RESOLVED
        }
        returned = [p for p in balance.in_state(PaymentState.RETURNED) if p.pk not in made_good]
        is_return = bool(returned) and amount > 0
        if earlier := next((a for a in balance.adjustments if a.stage in UNRESOLVED), None):
            if (earlier.amount, earlier.is_return) == (amount, is_return):
                return
            self.superseded.append(earlier)
        if amount:
            self.opened.append(
                Adjustment(
                    agreement=balance.agreement,
                    month=balance.month,
                    amount=amount,
                    payment=returned[-1] if is_return else balance.payments[0],
                    is_return=is_return,
                )
            )

    def write(self, proof: Proof) -> None:
        _void(self.voided, proof=proof)
        for each in self.superseded:
            each.stage = AdjustmentStage.SUPERSEDED
            proof.record(each, event="adjustment.supersede", after={"month": each.month})
        bulk.update(self.superseded, "stage")
        add_payments(self.added, proof=proof)
        bulk.insert(self.opened)
        for each in self.opened:
            stored = {"payment_id": each.payment_id, "is_return": each.is_return}
            facts = {"month": each.month, "amount": each.amount, "stored": stored}
            proof.record(each, event="adjustment.open", after=facts)


def recalculate(queued: Sequence[QueuedMonth], *, proof: Proof) -> None:
    """Recalculate these months and take them off the queue. A fenced month stays on it.

    The caller holds their cases' locks, as does whoever queues a month, so no change is missed.
    """
    queue_ids = {(row.agreement_id, row.month): row.pk for row in queued}
    found = balances.read(queue_ids, proof.access.policy)
    for balance in found:
        proof.require_within(*RECALCULATING_ACTIONS, case=balance.agreement.case)
    fenced = balances.fenced_months(found)
    unfenced = [balance for balance in found if balance.key not in fenced]

    changes = PlannedChanges()
    for balance in unfenced:
        if balance.has_paid_out:
            changes.plan_payouts(balance)
        else:
            changes.plan_monthly_payment(balance)
    # Voiding a top-up changes the shortfall, so lapses come after that and before adjustments.
    month_queue.record_lapses([(proof, balance) for balance in found if balance.adjustments])
    for balance in unfenced:
        if balance.has_paid_out:
            changes.plan_adjustment(balance)

    changes.write(proof)
    waiting = QueuedMonth.objects.filter(pk__in=[queue_ids[key] for key in fenced])
    waiting.update(state=QueueState.FENCED, attempts=0, lease_ends_at=None)
    QueuedMonth.objects.filter(pk__in=[queue_ids[each.key] for each in unfenced]).delete()


def recalculate_now(record: MonthRecord, *, proof: Proof) -> None:
    """Recalculate this record's month at once, so that whoever changed it sees what follows."""
    month_queue.add({record.month_key: QueueState.WAITING})
    # Money that a restore lost has to be counted first, and only the worker may do that.
    if record.month_key not in Disbursement.uncounted([record.agreement_id]):
        queued = QueuedMonth.objects.filter(agreement=record.agreement_id, month=record.month)
        recalculate(list(queued), proof=proof)


def add_payments(payments: Sequence[Payment], *, proof: Proof) -> None:
    _insert(payments)
    for payment in payments:
        proof.require_within(
            *RECALCULATING_ACTIONS, "adjustment.approve", case=payment.agreement.case
        )
        proof.record(payment, event="payment.write", after=_fixed_facts(payment))


def add_external_payments(
    paid: Sequence[Payment], *, instead_of: Sequence[Payment], proof: Proof
) -> None:
    """Record payments that were made elsewhere, and void the due ones that they replace."""
    _void(instead_of, proof=proof)
    _insert(paid)
    for payment in paid:
        proof.require_within(proof.action.code, case=payment.agreement.case)
        facts = _fixed_facts(payment) | {"fence": payment.fence}
        proof.record(payment, event="payment.disburse", after=facts)


def _void(payments: Sequence[Payment], *, proof: Proof) -> None:
    for payment in payments:
        payment.state = PaymentState.VOID
        facts = {"month": payment.month, "amount": payment.amount}
        proof.record(payment, event="payment.void", after=facts)
    bulk.update(payments, "state")


def _insert(payments: Sequence[Payment]) -> None:
    months = sorted({payment.month for payment in payments})
    Month.objects.bulk_create(map(Month.of, months), ignore_conflicts=True)
    bulk.insert(payments)


def _fixed_facts(payment: Payment) -> dict[str, object]:
    """Return every value that must never change, so that `verify` can tell if one has."""
    stored = ("recipient_id", "payee_name", "resolves_id")
    return {
        "month": payment.month,
        "amount": payment.amount,
        "payee_id": payment.payee_id,
        "days": payment.days,
        "pays": None if payment.kind == PaymentKind.MONTHLY else payment.kind,
        "stored": {name: getattr(payment, name) for name in stored},
    }
