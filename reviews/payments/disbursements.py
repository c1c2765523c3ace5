"""Counting money that went out in the time that a restore forgot, so that it never goes again.

An outlay waits while its month is fenced or blocked, or its agreement is not here. Lifting the
fence queues the month, a queued month cannot be released, and the drain counts the outlay first.
"""

from collections import defaultdict
from collections.abc import Collection, Sequence
from datetime import date

from django.db.models import QuerySet
from django.db.models.functions import Upper
from django.utils.translation import gettext as _

from deliveries.legacy_commands.queries import case_ids_by_reference
from deliveries.payer.queries import blocked_months
from reviews.payments import fence
from reviews.payments.calculation import balances, month_queue, recalculation
from reviews.payments.calculation.balances import Book, Pair
from reviews.payments.codes import PaymentKind, PaymentState, QueueState
from reviews.payments.models import Disbursement, Payment
from workbench.authority.access import AccessContext
from workbench.authority.models import Case
from workbench.authority.proofs import Proof
from workbench.database import bulk
from workbench.tables.identifiers import identifier_key

AT_ONCE = 2000
NO_PAYEE = "unknown"
COUNT = "payment.count"

Identity = tuple[str, date, str]


class Contradiction(Exception):
    """An outlay cannot be true. The text says why, and gives no figure that the list did not."""

    def __init__(self, outlay: Disbursement, why: str) -> None:
        super().__init__(why)
        self.outlay = outlay


def identity(outlay: Disbursement) -> Identity:
    return outlay.reference.upper(), outlay.month, outlay.part


def for_payment(payment: Payment, *, origin: str) -> Disbursement:
    """That this very payment went."""
    return Disbursement(
        reference=payment.agreement.case.reference,
        month=payment.month,
        part=_part_of(payment),
        amount=payment.amount,
        payee_id=payment.payee_id,
        origin=origin,
    )


def record(outlays: Sequence[Disbursement], *, proof: Proof) -> int:
    """Keep and count those that are news, and give how many were. A list can be given twice."""
    proof.require(COUNT)
    cases = case_ids_by_reference({outlay.reference for outlay in outlays})
    Case.lock(list(cases.values()))
    # A month's own payment comes before its top-ups.
    ordered = sorted(outlays, key=lambda outlay: bool(outlay.part))
    news = 0
    for start in range(0, len(ordered), AT_ONCE):
        some = _unrecorded(ordered[start : start + AT_ONCE])
        pairs = {(cases[each.reference], each.month) for each in some if each.reference in cases}
        found = {(b.agreement.pk, b.month): b for b in balances.read(pairs, proof.access.policy)}
        new: list[Disbursement] = []
        for outlay in some:
            book = found.get((cases.get(outlay.reference, 0), outlay.month))
            if _is_news(outlay, book, new, proof.access):
                new.append(outlay)
        bulk.insert(new)
        news += len(new)
        _count(_waiting(pairs), found.values(), proof)
    return news


def count_waiting(pairs: Collection[Pair], *, proof: Proof) -> None:
    """The caller holds these months' cases."""
    if waiting := _waiting(pairs):
        _count(waiting, balances.read(waiting, proof.access.policy), proof)


def _waiting(pairs: Collection[Pair]) -> dict[Pair, list[Disbursement]]:
    waiting = defaultdict(list)
    for pk, outlay in Disbursement.waiting([pk for pk, _month in pairs]):
        if (pk, outlay.month) in pairs:
            waiting[pk, outlay.month].append(outlay)
    return waiting


def _unrecorded(outlays: Sequence[Disbursement]) -> list[Disbursement]:
    earlier = _named({outlay.reference for outlay in outlays})
    amounts = {identity(outlay): outlay.amount for outlay in earlier}
    for outlay in outlays:
        if amounts.get(identity(outlay), outlay.amount) != outlay.amount:
            raise Contradiction(outlay, _("It is already recorded as paid, with another amount."))
    return [outlay for outlay in outlays if identity(outlay) not in amounts]


def _named(references: Collection[str]) -> QuerySet[Disbursement]:
    capitals = [reference.upper() for reference in references]
    return Disbursement.objects.alias(name=Upper("reference")).filter(name__in=capitals)


def _is_news(
    outlay: Disbursement, book: Book | None, beside: Sequence[Disbursement], access: AccessContext
) -> bool:
    if outlay.month >= access.today.replace(day=1):
        raise Contradiction(outlay, _("Its month has not ended, so it cannot have been released."))
    if book and outlay.month < book.agreement.payable_from:
        raise Contradiction(outlay, _("Its month is before the first that the workbench pays."))
    if book and (
        gone := _its(outlay, book.in_state(PaymentState.DISBURSED, PaymentState.RETURNED))
    ):
        if gone.amount != outlay.amount:
            raise Contradiction(outlay, _("It is already recorded as paid, with another amount."))
        return False
    if outlay.part and not (book and book.has_gone):
        monthly = (*identity(outlay)[:2], "")
        if monthly not in map(identity, [*beside, *_named([outlay.reference])]):
            raise Contradiction(
                outlay, _("It adds to a monthly payment that is not recorded as paid. List both.")
            )
    return True


def _part_of(payment: Payment) -> str:
    return "" if payment.kind == PaymentKind.MONTHLY else f"payment:{payment.pk}"


def _its(outlay: Disbursement, payments: Sequence[Payment]) -> Payment | None:
    for payment in payments:
        if outlay.part in (_part_of(payment), f"adjustment:{payment.resolves_id}"):
            return payment
    return None


def _count(waiting: dict[Pair, list[Disbursement]], found: Collection[Book], proof: Proof) -> None:
    blocked = blocked_months([pk for pk, _month in waiting])
    counted, settled, written, voided = [], [], [], []
    for book in found:
        pair = book.agreement.pk, book.month
        if pair in blocked or book.in_state(PaymentState.RELEASED):
            continue
        for outlay in waiting.get(pair, ()):
            paid = _its(outlay, book.payments)
            if not (paid and paid.amount == outlay.amount and _same_payee(outlay, paid)):
                paid = book.paid_elsewhere(
                    outlay.amount, payee_id=outlay.payee_id, fence=outlay.origin
                )
                paid.payee_id = paid.payee_id or NO_PAYEE
                if not book.has_gone:
                    voided += book.payments
                    book.payments = []
                book.payments.append(paid)
                written.append(paid)
            elif paid.state == PaymentState.DUE:
                paid.state = PaymentState.DISBURSED  # For the month's next outlay.
                settled.append((paid, outlay.origin))
            counted.append((outlay, paid))
    recalculation.write_as_paid(written, instead_of=voided, proof=proof)
    for outlay, paid in counted:
        outlay.payment = paid
    bulk.update([outlay for outlay, _paid in counted], "payment")
    if settled:
        fence.put_up([(proof, *each) for each in settled])
        fence.settle(settled, paid=True, proof=proof)
    # Any difference from what is due becomes an adjustment.
    month_queue.add(dict.fromkeys([paid.pair for paid in written], QueueState.WAITING))


def _same_payee(outlay: Disbursement, payment: Payment) -> bool:
    ours = identifier_key(payment.payee_id)
    return bool(ours) and identifier_key(outlay.payee_id) in ("", ours)
