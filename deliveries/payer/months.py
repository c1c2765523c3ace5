"""Block a case's month for a legacy command, and count what that command paid.

The caller has locked the cases, and journals what it does. An `origin` names the legacy command.
"""

from collections.abc import Collection, Sequence
from datetime import date
from decimal import Decimal

from deliveries.payer.hooks import payment_hooks
from deliveries.payer.models import Block
from deliveries.payer.queries import unresolved
from workbench.authority.models import Case
from workbench.authority.proofs import Proof


def block(blocks: Sequence[Block], *, proof: Proof) -> None:
    """Keep anything in these months from being released, fenced or repaired."""
    proof.require(proof.action.code, on=proof.subject)
    Block.objects.bulk_create(blocks, ignore_conflicts=True, batch_size=2000)


def unblock(origins: Collection[str], *, proof: Proof) -> None:
    proof.require(proof.action.code, on=proof.subject)
    blocks = Block.objects.filter(origin__in=origins)
    months = set(blocks.values_list("case", "month"))
    blocks.delete()
    payment_hooks().unblocked(months)


def has_gone_out(case_id: int, month: date) -> bool:
    """Return whether this workbench has paid the month, or may be paying it."""
    is_admitted = unresolved().filter(case=case_id, month=month).exists()
    return is_admitted or payment_hooks().has_gone_out(case_id, month)


def count_as_paid(
    case: Case,
    month: date,
    *,
    amount: Decimal,
    payee: str = "",
    payee_id: str = "",
    origin: str,
    proof: Proof,
) -> None:
    """Record a payment made elsewhere. Any difference from what was due becomes an adjustment."""
    proof.require_within(proof.action.code, case=case)
    payment_hooks().count_as_paid(
        case, month, amount=amount, payee=payee, payee_id=payee_id, origin=origin, proof=proof
    )


def count_as_unpaid(case: Case, month: date, *, origin: str, proof: Proof) -> bool:
    """Take back what `count_as_paid` recorded, and return whether it had recorded anything."""
    proof.require_within(proof.action.code, case=case)
    return payment_hooks().count_as_unpaid(case, month, origin=origin, proof=proof)
