"""A recovery or a write-off lapses when the difference that it was approved for shrinks."""

from collections.abc import Iterator, Mapping, Sequence
from decimal import Decimal

from reviews.payments.calculation import balances
from reviews.payments.calculation.balances import MonthBalance
from reviews.payments.codes import Resolution
from reviews.payments.models import Adjustment, MonthKey
from workbench.authority.proofs import Proof
from workbench.database import bulk


def record(found: Sequence[tuple[Proof, MonthBalance]]) -> None:
    """Reduce these months' recoveries and write-offs to the differences that remain."""
    changed = []
    for proof, balance in found:
        for adjustment, remaining in _reductions(balance):
            proof.require_within(proof.action.code, case=balance.agreement.case)
            proof.record(
                adjustment,
                event="adjustment.lapse",
                before={"remaining": adjustment.remaining},
                after={"month": balance.month, "remaining": remaining},
            )
            adjustment.remaining = remaining
            changed.append(adjustment)
    bulk.update(changed, "remaining")


def record_after_change(proofs: Mapping[MonthKey, Proof]) -> None:
    """Record the lapses in months whose agreement has just changed.

    This cannot wait for the worker, which would miss a difference that came back before it ran.
    """
    approved = Adjustment.objects.filter(agreement__in={pk for pk, _ in proofs}, remaining__gt=0)
    if keys := sorted(proofs.keys() & set(approved.values_list("agreement", "month"))):
        found = balances.read(keys, proofs[keys[0]].access.policy)
        record([(proofs[key], balance) for key, balance in zip(keys, found, strict=True)])


def _reductions(balance: MonthBalance) -> Iterator[tuple[Adjustment, Decimal]]:
    """Yield each adjustment that must shrink, with what is left of it. The newest shrink first."""
    uncovered = abs(balance.shortfall)
    for each in balance.adjustments:
        has_same_sign = (each.amount > 0) == (balance.shortfall > 0)
        remaining = min(each.remaining, uncovered) if has_same_sign else Decimal(0)
        if remaining < each.remaining:
            # Version 0.1.0 recorded no lapses, so what is left may be another difference.
            if each.is_unconfirmed and each.resolution == Resolution.WRITE_OFF:
                remaining = Decimal(0)
            yield each, remaining
        uncovered -= remaining
