from collections.abc import Sequence
from datetime import date
from decimal import Decimal
from typing import cast

from reviews.agreements.models import Agreement
from reviews.payments.calculation import balances
from reviews.payments.calculation.recalculation import add_payments, queue_months, recalculate_now
from reviews.payments.codes import PAYING, STUCK, AdjustmentStage, PaymentState, QueueState
from reviews.payments.models import Adjustment, Payment, QueuedMonth, RecoveryReceipt
from reviews.payments.models.adjustments import DECISION_FIELDS
from workbench.authority.proofs import Proof

RESOLUTION_FIELDS = ("stage", "remaining", *DECISION_FIELDS)


def record_return(payment: Payment, *, reason: str, proof: Proof) -> None:
    """Record that the bank sent a payment back. What is then owed becomes an adjustment."""
    proof.require("payment.return", on=payment)
    payment.state = PaymentState.RETURNED
    payment.save(update_fields=["state"])
    proof.record(payment, after={"month": payment.month, "amount": payment.amount}, reason=reason)
    recalculate_now(payment, proof=proof)


def requeue_stuck_months(proofs: Sequence[Proof]) -> None:
    """Give the worker the old and failed months of each proof's agreement."""
    by_id = {cast(Agreement, proof.subject).pk: proof for proof in proofs}
    stuck = QueuedMonth.objects.filter(agreement__in=by_id, state__in=STUCK).order_by("month")
    keys = list(stuck.values_list("agreement", "month"))
    for pk, proof in by_id.items():
        proof.require("payment.recalculate", on=proof.subject)
        theirs = [month for agreement_id, month in keys if agreement_id == pk]
        proof.record(proof.subject, after={"months": theirs})
    queue_months(dict.fromkeys(keys, QueueState.WAITING))


def propose(
    adjustment: Adjustment,
    resolution: str,
    *,
    note: str,
    payee: balances.Payee | None,
    proof: Proof,
) -> None:
    """Propose a resolution. `payee` is whom a reissue is to pay, and None for any other."""
    proof.require("adjustment.propose", on=adjustment)
    adjustment.stage, adjustment.proposed_by = AdjustmentStage.PROPOSED, proof.access.person
    adjustment.resolution, adjustment.note = resolution, note
    facts: dict[str, object] = {}
    if payee:
        on_record = balances.caregiver_for(adjustment.agreement, adjustment.month).payee_id
        adjustment.recipient, adjustment.payee_id = payee
        adjustment.payee_id_on_record = on_record
        stored = {"recipient_id": payee.recipient.pk, "payee_id_on_record": on_record}
        facts = {"payee_id": payee.payee_id, "stored": stored}
    _journal(adjustment, note, proof, **facts)
    adjustment.save(update_fields=RESOLUTION_FIELDS)


def approve(adjustment: Adjustment, *, proof: Proof) -> None:
    proof.require("adjustment.approve", on=adjustment)
    adjustment.stage, adjustment.approved_by = AdjustmentStage.RESOLVED, proof.access.person
    if adjustment.resolution not in PAYING:
        adjustment.remaining = adjustment.size
    _journal(adjustment, "", proof, stored={"is_unconfirmed": False})
    adjustment.save(update_fields=RESOLUTION_FIELDS)
    if adjustment.resolution in PAYING:
        balance = balances.read_one(adjustment.month_key, proof.access.policy)
        payout = balance.new_payment(
            adjustment.amount, kind=adjustment.resolution, resolves=adjustment
        )
        add_payments([payout], proof=proof)


def turn_down(adjustment: Adjustment, *, reason: str, proof: Proof) -> None:
    proof.require("adjustment.turn_down", on=adjustment)
    _journal(adjustment, reason, proof)
    adjustment.stage, adjustment.resolution, adjustment.note = AdjustmentStage.OPEN, "", ""
    adjustment.proposed_by = adjustment.recipient = None
    adjustment.payee_id = adjustment.payee_id_on_record = ""
    adjustment.save(update_fields=RESOLUTION_FIELDS)


def _journal(adjustment: Adjustment, reason: str, proof: Proof, **more: object) -> None:
    facts = {name: getattr(adjustment, name) for name in ("month", "amount", "resolution")}
    proof.record(adjustment, after=facts | more, reason=reason)


def record_receipt(
    recovery: Adjustment, *, amount: Decimal, received_on: date, reference: str, proof: Proof
) -> None:
    """Count this money as repaid. With an amount of zero, only confirm that none has been."""
    proof.require("adjustment.record_receipt", "adjustment.confirm_recovery", on=recovery)
    recovery.is_unconfirmed = False
    receipt = RecoveryReceipt(amount=amount, received_on=received_on, reference=reference)
    _set_remaining(recovery, recovery.remaining - amount, receipt if amount else None, proof=proof)


def cancel_receipt(
    recovery: Adjustment, receipt: RecoveryReceipt, *, reason: str, proof: Proof
) -> None:
    """Make the receipt's money due again, as far as the month is still overpaid."""
    proof.require("adjustment.cancel_receipt", on=recovery)
    opposite = RecoveryReceipt(
        amount=-receipt.amount,
        received_on=receipt.received_on,
        reference=receipt.reference,
        cancels=receipt,
    )
    _set_remaining(
        recovery, recovery.remaining + receipt.amount, opposite, reason=reason, proof=proof
    )


def stop_collecting(recovery: Adjustment, *, reason: str, proof: Proof) -> None:
    """End the recovery. What it has not collected becomes a new adjustment."""
    proof.require("adjustment.stop_collecting", on=recovery)
    _set_remaining(recovery, Decimal(0), None, reason=reason, proof=proof)


def _set_remaining(
    recovery: Adjustment,
    remaining: Decimal,
    receipt: RecoveryReceipt | None,
    *,
    reason: str = "",
    proof: Proof,
) -> None:
    before = {"remaining": recovery.remaining}
    recovery.remaining = max(remaining, Decimal(0))
    after: dict[str, object] = {"month": recovery.month, "remaining": recovery.remaining}
    if receipt:
        receipt.adjustment = recovery
        receipt.save()
        recovery.collected += receipt.amount
        after |= {
            "received": receipt.amount,
            "received_on": receipt.received_on,
            "receipt_reference": receipt.reference,
            "stored": {"cancels_id": receipt.cancels_id},
        }
    recovery.save(update_fields=["remaining", "collected", "is_unconfirmed"])
    proof.record(recovery, before=before, after=after, reason=reason)
    recalculate_now(recovery, proof=proof)
