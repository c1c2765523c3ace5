"""The payments of a month that are released together, to a batch or to the payer."""

from collections.abc import Iterator, Sequence
from datetime import date
from decimal import Decimal

from django.utils.translation import gettext as _

from reviews.payments import fence, queries
from reviews.payments.models import Month, Payment
from workbench.authority.proofs import Proof
from workbench.authority.refusals import Stale
from workbench.authority.standing import Standing
from workbench.pages import formats

AT_ONCE = 1000


def confirmed(month: date, *, count: int, total: Decimal, proof: Proof) -> list[int]:
    """Lock what is ready in the month, which must be exactly what was confirmed."""
    proof.require("batch.release", on=Month.of(month))
    locked = list(queries.next_batch(proof.standing, month).values_list("pk", flat=True))
    fence.lock(locked)
    # The wait for those locks may have changed both the payments and who is let into a case.
    standing = Standing.of(proof.standing.actor)
    amounts = dict(queries.next_batch(standing, month).values_list("pk", "amount"))
    if list(amounts) != locked or (len(amounts), sum(amounts.values())) != (count, total):
        raise Stale(
            _(
                "What is ready does not match what you confirmed. It is now %(count)s, for "
                "%(total)s in all."
            )
            % {
                "count": formats.number(len(amounts), standing.policy),
                "total": formats.money(sum(amounts.values(), Decimal(0)), standing.policy),
            }
        )
    return locked


def proven(ids: Sequence[int], proof: Proof) -> Iterator[list[tuple[Proof, Payment]]]:
    """Some at a time, each with its own proof of `payment.release`."""
    prove = proof.transaction.prove
    for payments in in_turn(ids):
        yield [(prove(payment, code="payment.release"), payment) for payment in payments]


def in_turn(ids: Sequence[int]) -> Iterator[list[Payment]]:
    for start in range(0, len(ids), AT_ONCE):
        some = Payment.objects.filter(pk__in=ids[start : start + AT_ONCE]).order_by("pk")
        payments = list(fence.journalled(some))
        for payment in payments:
            # Django points a case back at its agreement, and such a cycle outlives its turn.
            payment.agreement.case._state.fields_cache.pop("agreement")
        yield payments
