"""Writes and journals the payments and adjustments that a calculation has decided on."""

from collections.abc import Sequence

from reviews.payments.codes import (
    AdjustmentStage,
    PaymentKind,
    PaymentState,
)
from reviews.payments.models import (
    Adjustment,
    Month,
    Payment,
)
from workbench.authority.proofs import Proof
from workbench.database import bulk

# The worker's action, and those that change how much a family has.
RECALCULATING_ACTIONS = (
    *("payment.reconcile", "payment.return", "adjustment.confirm_recovery"),
    *("adjustment.record_receipt", "adjustment.cancel_receipt", "adjustment.stop_collecting"),
)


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
    void_payments(instead_of, proof=proof)
    _insert(paid)
    for payment in paid:
        proof.require_within(proof.action.code, case=payment.agreement.case)
        facts = _fixed_facts(payment) | {"fence": payment.fence}
        proof.record(payment, event="payment.disburse", after=facts)


def void_payments(payments: Sequence[Payment], *, proof: Proof) -> None:
    for payment in payments:
        payment.state = PaymentState.VOID
        facts = {"month": payment.month, "amount": payment.amount}
        proof.record(payment, event="payment.void", after=facts)
    bulk.update(payments, "state")


def supersede_adjustments(adjustments: Sequence[Adjustment], *, proof: Proof) -> None:
    for adjustment in adjustments:
        adjustment.stage = AdjustmentStage.SUPERSEDED
        proof.record(adjustment, event="adjustment.supersede", after={"month": adjustment.month})
    bulk.update(adjustments, "stage")


def open_adjustments(adjustments: Sequence[Adjustment], *, proof: Proof) -> None:
    bulk.insert(adjustments)
    for adjustment in adjustments:
        stored = {"payment_id": adjustment.payment_id, "is_return": adjustment.is_return}
        facts = {"month": adjustment.month, "amount": adjustment.amount, "stored": stored}
        proof.record(adjustment, event="adjustment.open", after=facts)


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
