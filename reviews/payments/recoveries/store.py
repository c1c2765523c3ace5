from datetime import date
from decimal import Decimal

from reviews.payments.calculation.recalculation import recalculate_now
from reviews.payments.models import Adjustment, RecoveryReceipt
from workbench.authority.proofs import Proof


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
