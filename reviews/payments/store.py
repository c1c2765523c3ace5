"""What finance does about a month that has gone wrong."""

from collections.abc import Sequence
from typing import cast

from reviews.agreements.models import Agreement
from reviews.payments.calculation import balances, month_queue, recalculation
from reviews.payments.codes import PAYING, STUCK, AdjustmentStage, PaymentState, QueueState
from reviews.payments.models import Adjustment, Payment, QueuedMonth
from reviews.payments.models.adjustments import DECISION_FIELDS
from reviews.payments.reissues import Payee
from workbench.authority.proofs import Proof

RESOLUTION_FIELDS = ("stage", "remaining", *DECISION_FIELDS)


def record_return(payment: Payment, *, reason: str, proof: Proof) -> None:
    """The month is then short of this money, which its repair turns into an adjustment."""
    proof.require("payment.return", on=payment)
    payment.state = PaymentState.RETURNED
    payment.save(update_fields=["state"])
    proof.record(payment, after={"month": payment.month, "amount": payment.amount}, reason=reason)
    recalculation.repair_now(payment, proof=proof)


def propose(
    adjustment: Adjustment, resolution: str, *, note: str, payee: Payee | None, proof: Proof
) -> None:
    """`payee` is whom a reissue is to pay, and None for any other resolution."""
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
        (book,) = balances.read([adjustment.pair], proof.access.policy)
        payout = book.payment(adjustment.amount, kind=adjustment.resolution, resolves=adjustment)
        recalculation.write([payout], proof=proof)


def turn_down(adjustment: Adjustment, *, reason: str, proof: Proof) -> None:
    proof.require("adjustment.turn_down", on=adjustment)
    _record(adjustment, reason, proof)
    adjustment.stage, adjustment.resolution, adjustment.note = AdjustmentStage.OPEN, "", ""
    adjustment.proposed_by = adjustment.recipient = None
    adjustment.payee_id = adjustment.payee_id_on_record = ""
    adjustment.save(update_fields=RESOLUTION_FIELDS)


def recalculate(proofs: Sequence[Proof]) -> None:
    """Give each agreement's old and failed months to the drain."""
    by_id = {cast(Agreement, proof.subject).pk: proof for proof in proofs}
    stuck = QueuedMonth.objects.filter(agreement__in=by_id, state__in=STUCK).order_by("month")
    pairs = list(stuck.values_list("agreement", "month"))
    for pk, proof in by_id.items():
        proof.require("payment.recalculate", on=proof.subject)
        theirs = [month for agreement_id, month in pairs if agreement_id == pk]
        proof.record(proof.subject, after={"months": theirs})
    month_queue.add(dict.fromkeys(pairs, QueueState.WAITING))


def _record(adjustment: Adjustment, reason: str, proof: Proof, **more: object) -> None:
    facts = {name: getattr(adjustment, name) for name in ("month", "amount", "resolution")}
    proof.record(adjustment, after=facts | more, reason=reason)
