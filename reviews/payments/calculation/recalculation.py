"""Queues months for `jobs`, and brings a queued month's payments into line with what is due."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import date
from decimal import Decimal

from django.db import connection, transaction
from procrastinate.contrib.django import app
from procrastinate.exceptions import AlreadyEnqueued

from reviews.agreements.models import Agreement
from reviews.payments.calculation import balances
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
    MonthKey,
    MonthRecord,
    Payment,
    QueuedMonth,
)
from workbench.authority.clock import add_months
from workbench.authority.proofs import Proof
from workbench.database import bulk

# The worker's action, and those that change how much a family has.
RECALCULATING_ACTIONS = (
    *("payment.reconcile", "payment.return", "adjustment.confirm_recovery"),
    *("adjustment.record_receipt", "adjustment.cancel_receipt", "adjustment.stop_collecting"),
)
# A change reaches this far back by itself. Older months wait for finance to look at them.
MONTHS_BACK = 12
DRAIN_TASK = "payments.drain"

# A month that is already waiting is not marked as old, even if it has since become so.
UPSERT = """
    INSERT INTO payments_queued AS queued (agreement_id, month, state)
    SELECT * FROM unnest(%s::bigint[], %s::date[], %s::text[])
    ON CONFLICT (agreement_id, month) DO UPDATE SET attempts = 0, lease_ends_at = NULL, error = '',
        state = CASE WHEN queued.state = 'old' THEN excluded.state ELSE 'waiting' END
"""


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
    record_lapses([(proof, balance) for balance in found if balance.adjustments])
    for balance in unfenced:
        if balance.has_paid_out:
            changes.plan_adjustment(balance)

    changes.write(proof)
    waiting = QueuedMonth.objects.filter(pk__in=[queue_ids[key] for key in fenced])
    waiting.update(state=QueueState.FENCED, attempts=0, lease_ends_at=None)
    QueuedMonth.objects.filter(pk__in=[queue_ids[each.key] for each in unfenced]).delete()


def recalculate_now(record: MonthRecord, *, proof: Proof) -> None:
    """Recalculate this record's month at once, so that whoever changed it sees what follows."""
    queue_months({record.month_key: QueueState.WAITING})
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


@dataclass(frozen=True)
class AgreementChange:
    """A change to an agreement's coverage, terms, per diem or payee, from a date on."""

    proof: Proof
    agreement: Agreement
    since: date


def queue_changed_months(changes: Sequence[AgreementChange]) -> None:
    """Queue every payable month from each change's date to the current one."""
    states, proofs = {}, {}
    for change in changes:
        proof, agreement = change.proof, change.agreement
        proof.require_within(proof.action.code, case=agreement.case)
        current = proof.access.today.replace(day=1)
        oldest = add_months(current, -MONTHS_BACK)
        month = max(change.since, agreement.payable_from).replace(day=1)
        while month <= current:
            states[agreement.pk, month] = QueueState.OLD if month < oldest else QueueState.WAITING
            proofs[agreement.pk, month] = proof
            month = add_months(month, 1)
    # Lapses cannot wait for the worker, which would miss a difference that came back before it ran.
    approved = Adjustment.objects.filter(agreement__in={pk for pk, _ in proofs}, remaining__gt=0)
    if keys := sorted(proofs.keys() & set(approved.values_list("agreement", "month"))):
        found = balances.read(keys, proofs[keys[0]].access.policy)
        record_lapses([(proofs[key], balance) for key, balance in zip(keys, found, strict=True)])
    queue_months(states)


def queue_months(states: dict[MonthKey, QueueState]) -> None:
    """Queue these agreements' months afresh. Their cases must be locked."""
    if states:
        with connection.cursor() as cursor:
            cursor.execute(UPSERT, [*map(list, zip(*states, strict=True)), list(states.values())])
        # The job that runs each minute makes up for it if this fails.
        transaction.on_commit(schedule, robust=True)


def schedule(task: str = DRAIN_TASK) -> None:
    """Have a worker run the task, unless one is about to."""
    with suppress(AlreadyEnqueued):
        app.configure_task(task, queueing_lock=task).defer()


def record_lapses(found: Sequence[tuple[Proof, MonthBalance]]) -> None:
    """Reduce these months' recoveries and write-offs to what remains. The newest shrink first."""
    changed = []
    for proof, balance in found:
        uncovered = abs(balance.shortfall)
        for each in balance.adjustments:
            has_same_sign = (each.amount > 0) == (balance.shortfall > 0)
            remaining = min(each.remaining, uncovered) if has_same_sign else Decimal(0)
            if remaining < each.remaining:
                # Version 0.1.0 recorded no lapses, so what is left may be another difference.
                if each.is_unconfirmed and each.resolution == Resolution.WRITE_OFF:
                    remaining = Decimal(0)
                proof.require_within(proof.action.code, case=balance.agreement.case)
                before = {"remaining": each.remaining}
                after = {"month": balance.month, "remaining": remaining}
                proof.record(each, event="adjustment.lapse", before=before, after=after)
                each.remaining = remaining
                changed.append(each)
            uncovered -= remaining
    bulk.update(changed, "remaining")
