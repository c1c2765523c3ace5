from collections.abc import Sequence
from datetime import date
from decimal import Decimal

from reviews.payments import fence
from reviews.payments.batches import selection
from reviews.payments.codes import BatchState
from reviews.payments.models import Batch, BatchLine, Month, Payment
from workbench.authority.proofs import Proof
from workbench.authority.roles import RANK
from workbench.authority.rules import grants_for
from workbench.database import bulk


def release(ids: Sequence[int], month: date, total: Decimal, *, proof: Proof) -> Batch:
    """Release as one batch the payments that `selection.lock_confirmed` returned."""
    proof.require("batch.release", on=Month.of(month))
    grants = grants_for(proof.access, "payment.release")
    widest = max(grants, key=lambda grant: RANK[grant.level])
    batch = _create_batch(month, len(ids), total, office_id=widest.office_id, proof=proof)
    for released in selection.with_proofs(ids, proof):
        _add_lines(batch, released)
    return batch


def release_one(payment: Payment, *, proof: Proof) -> Batch:
    proof.require("payment.release", on=payment)
    office_id = proof.grant.office_id if proof.grant else payment.agreement.case.office_id
    batch = _create_batch(payment.month, 1, payment.amount, office_id=office_id, proof=proof)
    _add_lines(batch, [(proof, payment)])
    return batch


def settle(batch: Batch, state: BatchState, *, reason: str, proof: Proof) -> None:
    proof.require("batch.disburse" if state == BatchState.DISBURSED else "batch.withdraw", on=batch)
    batch.state = state
    batch.save(update_fields=["state"])
    proof.record(batch, after={"payments": batch.count, "total": batch.total}, reason=reason)
    for payments in selection.in_chunks(list(batch.lines.values_list("payment", flat=True))):
        fenced = [(payment, batch.fence) for payment in payments]
        fence.settle(fenced, paid=state == BatchState.DISBURSED, proof=proof)


def _create_batch(
    month: date, count: int, total: Decimal, *, office_id: int, proof: Proof
) -> Batch:
    access = proof.access
    batch = Batch.objects.create(
        month=month,
        office_id=office_id,
        count=count,
        total=total,
        currency=access.policy.agency.currency,
        released_by=access.person,
        released_at=access.now,
    )
    facts = {"month": month, "payments": count, "total": total}
    proof.record(batch, event="batch.release", after=facts)
    return batch


def _add_lines(batch: Batch, released: Sequence[tuple[Proof, Payment]]) -> None:
    fence.release([(proof, payment, batch.fence) for proof, payment in released])
    bulk.insert([BatchLine(batch=batch, payment_id=each.pk) for _proof, each in released])
