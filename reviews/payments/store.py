from collections.abc import Sequence
from typing import cast

from reviews.agreements.models import Agreement
from reviews.payments.calculation import month_queue
from reviews.payments.calculation.recalculation import recalculate_now
from reviews.payments.codes import STUCK, PaymentState, QueueState
from reviews.payments.models import Payment, QueuedMonth
from workbench.authority.proofs import Proof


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
    month_queue.add(dict.fromkeys(keys, QueueState.WAITING))
