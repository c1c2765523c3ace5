"""A recovery or a write-off lapses with the gap that it was approved for, and never comes back."""

from collections.abc import Iterator, Mapping, Sequence
from decimal import Decimal

from reviews.payments.calculation import balances
from reviews.payments.calculation.balances import Book, Pair
from reviews.payments.codes import Resolution
from reviews.payments.models import Adjustment
from workbench.authority.proofs import Proof
from workbench.database import bulk


def record(found: Sequence[tuple[Proof, Book]]) -> None:
    """Cut these months' recoveries and write-offs down to the gaps that the months have now."""
    changed = []
    for proof, book in found:
        for adjustment, remaining in _shrunk(book):
            proof.require_within(proof.action.code, case=book.agreement.case)
            proof.record(
                adjustment,
                event="adjustment.lapse",
                before={"remaining": adjustment.remaining},
                after={"month": book.month, "remaining": remaining},
            )
            adjustment.remaining = remaining
            changed.append(adjustment)
    bulk.update(changed, "remaining")


def record_after_change(proofs: Mapping[Pair, Proof]) -> None:
    """Record the lapses in months whose agreement has just changed.

    This cannot wait for the worker, which would miss a gap that closed and opened again first.
    """
    approved = Adjustment.objects.filter(agreement__in={pk for pk, _ in proofs}, remaining__gt=0)
    if pairs := sorted(proofs.keys() & set(approved.values_list("agreement", "month"))):
        found = balances.read(pairs, proofs[pairs[0]].access.policy)
        record([(proofs[pair], book) for pair, book in zip(pairs, found, strict=True)])


def _shrunk(book: Book) -> Iterator[tuple[Adjustment, Decimal]]:
    """Yield each one that the gap no longer covers, with what is left. The newest go first."""
    room = abs(book.gap)
    for each in book.adjustments:
        is_same_way = (each.amount > 0) == (book.gap > 0)
        remaining = min(each.remaining, room) if is_same_way else Decimal(0)
        if remaining < each.remaining:
            # Version 0.1.0 recorded no lapses, so what is left may be a different gap.
            if each.is_unconfirmed and each.resolution == Resolution.WRITE_OFF:
                remaining = Decimal(0)
            yield each, remaining
        room -= remaining
