"""Numbered batches: how payments reach the bank when no payer is connected."""

from collections.abc import Iterator, Sequence
from datetime import date
from decimal import Decimal

from babel.numbers import get_currency_precision
from django.utils.translation import gettext as _

from reviews.payments import fence, selection
from reviews.payments.codes import BatchState
from reviews.payments.models import Batch, Line, Month, Outlay, Payment
from workbench.authority.proofs import Proof
from workbench.authority.refusals import Conflict
from workbench.authority.roles import RANK
from workbench.authority.rules import grants_for
from workbench.database import bulk
from workbench.tables import csv_chunks

# These are read by programs, so they are never translated.
FILE_COLUMNS = "batch payment reference month kind payee_id payee amount currency".split()


def release(ids: Sequence[int], month: date, total: Decimal, *, proof: Proof) -> Batch:
    """`ids` come from `selection.confirmed`."""
    proof.require("batch.release", on=Month.of(month))
    grants = grants_for(proof.standing, "payment.release")
    widest = max(grants, key=lambda grant: RANK[grant.level])
    batch = _add(month, len(ids), total, office_id=widest.office_id, proof=proof)
    for released in selection.proven(ids, proof):
        _fence(batch, released)
    return batch


def release_one(payment: Payment, *, proof: Proof) -> Batch:
    proof.require("payment.release", on=payment)
    office_id = proof.grant.office_id if proof.grant else payment.agreement.case.office_id
    batch = _add(payment.month, 1, payment.amount, office_id=office_id, proof=proof)
    _fence(batch, [(proof, payment)])
    return batch


def settle(batch: Batch, state: BatchState, *, reason: str, proof: Proof) -> None:
    proof.require("batch.disburse" if state == BatchState.DISBURSED else "batch.withdraw", on=batch)
    batch.state = state
    batch.save(update_fields=["state"])
    proof.record(batch, after={"payments": batch.count, "total": batch.total}, reason=reason)
    for payments in selection.in_turn(list(batch.lines.values_list("payment", flat=True))):
        fenced = [(payment, batch.fence) for payment in payments]
        fence.settle(fenced, paid=state == BatchState.DISBURSED, proof=proof)


def file_of(batch: Batch) -> Iterator[bytes]:
    """Made only of what cannot change, so it is the same each time."""
    agreements = batch.lines.values_list("payment__agreement", flat=True)
    if any(outlay.month == batch.month for _pk, outlay in Outlay.waiting(list(agreements))):
        raise Conflict(
            _(
                "Payments in this batch were recorded as paid after a restore, so its file must "
                "not go to the bank again. Record it as disbursed, or withdraw it."
            )
        )
    places = get_currency_precision(batch.currency)
    columns = ("pk", "agreement__case__reference", "kind", "payee_id", "payee_name", "amount")
    payments = Payment.objects.filter(lines__batch=batch).order_by("pk").values_list(*columns)
    month = f"{batch.month:%Y-%m}"
    rows = (
        (batch.pk, pk, reference, month, *to_whom, round(amount, places), batch.currency)
        for pk, reference, *to_whom, amount in payments.iterator(chunk_size=selection.AT_ONCE)
    )
    return csv_chunks(FILE_COLUMNS, rows, bom=True)


def _add(month: date, count: int, total: Decimal, *, office_id: int, proof: Proof) -> Batch:
    standing = proof.standing
    batch = Batch.objects.create(
        month=month,
        office_id=office_id,
        count=count,
        total=total,
        currency=standing.policy.agency.currency,
        released_by=standing.person,
        released_at=standing.now,
    )
    facts = {"month": month, "payments": count, "total": total}
    proof.record(batch, event="batch.release", after=facts)
    return batch


def _fence(batch: Batch, released: Sequence[tuple[Proof, Payment]]) -> None:
    fence.put_up([(proof, payment, batch.fence) for proof, payment in released])
    bulk.insert([bulk.new(Line, batch=batch, payment_id=each.pk) for _proof, each in released])
