"""Numbered batches: how payments reach the bank when no payer is connected."""

from collections.abc import Iterator, Sequence
from datetime import date
from decimal import Decimal
from typing import NamedTuple

from babel.numbers import get_currency_precision
from django.db.models import QuerySet
from django.utils.translation import gettext as _

from deliveries.payer.models import Block
from reviews.payments import fence, queries, selection
from reviews.payments.bad_ids import BAD_ID_IN_A_BATCH, EXPLANATIONS
from reviews.payments.calculation import balances
from reviews.payments.codes import BatchState
from reviews.payments.models import Batch, BatchLine, Disbursement, Month, Payment
from workbench.authority.policy import Policy
from workbench.authority.proofs import Proof
from workbench.authority.roles import RANK
from workbench.authority.rules import grants_for
from workbench.database import bulk
from workbench.journal.queries import history
from workbench.tables import csv_chunks
from workbench.ui import formats

# These are read by programs, so they are never translated.
FILE_COLUMNS = "batch payment reference month kind payee_id payee amount currency".split()


def release(ids: Sequence[int], month: date, total: Decimal, *, proof: Proof) -> Batch:
    """`ids` come from `selection.confirmed`."""
    proof.require("batch.release", on=Month.of(month))
    grants = grants_for(proof.access, "payment.release")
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


class Obstacle(NamedTuple):
    """A reason why one payment keeps its batch's file from the bank, and where to read more."""

    payment: Payment
    why: str
    url: str = ""


def obstacles(batch: Batch, policy: Policy) -> list[Obstacle]:
    """Return what has made this open batch's payments unsafe to send since it was released."""
    payments = Payment.objects.filter(lines__batch=batch).select_related("agreement__case")
    found = [*_paid_elsewhere(payments, batch.month), *_with_bad_ids(payments)]
    # Once the bank may have the file, a changed agreement is put right by an adjustment instead.
    if not history(*batch.key).filter(action="batch.download").exists():
        found += _no_longer_due(payments, policy)
    return sorted(found, key=lambda obstacle: obstacle.payment.pk)


def _paid_elsewhere(payments: QuerySet[Payment], month: date) -> Iterator[Obstacle]:
    agreements = payments.values_list("agreement", flat=True)
    blocks = Block.objects.filter(case__in=agreements, month=month)
    why = _("An older command may have paid this month already.")
    reasons = {case_id: (why, url) for case_id, url in blocks.values_list("case", "url")}
    why = _("It was recorded as paid after a restore.")
    for agreement_id, outlay in Disbursement.waiting(list(agreements)):
        if outlay.month == month:
            reasons[agreement_id] = why, ""
    for payment in payments.filter(agreement__in=reasons):
        yield Obstacle(payment, *reasons[payment.agreement_id])


def _with_bad_ids(payments: QuerySet[Payment]) -> Iterator[Obstacle]:
    """Yield those that version 0.1.0 released with an id that would now block them."""
    for payment in payments.annotate(fault=BAD_ID_IN_A_BATCH).filter(fault__isnull=False):
        yield Obstacle(payment, str(EXPLANATIONS[payment.fault]))


def _no_longer_due(payments: QuerySet[Payment], policy: Policy) -> Iterator[Obstacle]:
    """Yield those that would overpay or go to the wrong person. A top-up can follow a short one."""
    changed = list(payments.filter(queries.IS_QUEUED))
    months = balances.read([payment.pair for payment in changed], policy)
    for payment, book in zip(changed, months, strict=True):
        if not book.pays_its_payee(payment):
            yield Obstacle(payment, _("This month's payment now goes to another payee."))
        elif book.gap < 0:
            why = _("It would pay more than is now due for the month, which is %s.")
            yield Obstacle(payment, why % formats.money(book.due.amount, policy))


def file_of(batch: Batch) -> Iterator[bytes]:
    """Made only of what cannot change, so it is the same each time."""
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


def _fence(batch: Batch, released: Sequence[tuple[Proof, Payment]]) -> None:
    fence.put_up([(proof, payment, batch.fence) for proof, payment in released])
    bulk.insert([BatchLine(batch=batch, payment_id=each.pk) for _proof, each in released])
