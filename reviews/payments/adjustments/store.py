from reviews.payments.adjustments.reissues import ReissuePayee
from reviews.payments.calculation import balances
from reviews.payments.calculation.store import add_payments
from reviews.payments.codes import PAYING, AdjustmentStage
from reviews.payments.models import Adjustment
from reviews.payments.models.adjustments import DECISION_FIELDS
from workbench.authority.proofs import Proof

RESOLUTION_FIELDS = ("stage", "remaining", *DECISION_FIELDS)


def propose(
    adjustment: Adjustment, resolution: str, *, note: str, payee: ReissuePayee | None, proof: Proof
) -> None:
    """Propose a resolution. `payee` is whom a reissue is to pay, and None for any other."""
    proof.require("adjustment.propose", on=adjustment)
    adjustment.stage, adjustment.resolution, adjustment.note = (
        AdjustmentStage.PROPOSED,
        resolution,
        note,
    )
    adjustment.proposed_by = proof.access.person
    facts: dict[str, object] = {}
    if payee:
        adjustment.recipient, adjustment.payee_id, adjustment.payee_id_on_record = payee
        stored = {"recipient_id": payee.recipient.pk, "payee_id_on_record": payee.id_on_record}
        facts = {"payee_id": payee.payee_id, "stored": stored}
    _record(adjustment, note, proof, **facts)
    adjustment.save(update_fields=RESOLUTION_FIELDS)


def approve(adjustment: Adjustment, *, proof: Proof) -> None:
    proof.require("adjustment.approve", on=adjustment)
    adjustment.stage, adjustment.approved_by = AdjustmentStage.RESOLVED, proof.access.person
    if adjustment.resolution not in PAYING:
        adjustment.remaining = adjustment.size
    _record(adjustment, "", proof, stored={"is_unconfirmed": False})
    adjustment.save(update_fields=RESOLUTION_FIELDS)
    if adjustment.resolution in PAYING:
        balance = balances.read_one(adjustment.month_key, proof.access.policy)
        payout = balance.new_payment(
            adjustment.amount, kind=adjustment.resolution, resolves=adjustment
        )
        add_payments([payout], proof=proof)


def turn_down(adjustment: Adjustment, *, reason: str, proof: Proof) -> None:
    proof.require("adjustment.turn_down", on=adjustment)
    _record(adjustment, reason, proof)
    adjustment.stage, adjustment.resolution, adjustment.note = AdjustmentStage.OPEN, "", ""
    adjustment.proposed_by = adjustment.recipient = None
    adjustment.payee_id = adjustment.payee_id_on_record = ""
    adjustment.save(update_fields=RESOLUTION_FIELDS)


def _record(adjustment: Adjustment, reason: str, proof: Proof, **more: object) -> None:
    facts = {name: getattr(adjustment, name) for name in ("month", "amount", "resolution")}
    proof.record(adjustment, after=facts | more, reason=reason)
