"""Writing holds, tombstones and receipts. The caller holds the lock of each hold that it passes."""

from collections.abc import Sequence

from deliveries.hold_api import statements
from deliveries.hold_api.actions import EXPIRE
from deliveries.hold_api.models import Hold, HoldState, Receipt, Tombstone
from deliveries.protocol.wire import Operation
from workbench.authority.proofs import Proof
from workbench.database import bulk, prepared
from workbench.tables.identifiers import clean_identifier

ANSWERED = "hold.answer"


def claim(hold: Hold, *, proof: Proof) -> bool:
    """Save the new hold, unless its reference is taken in any spelling."""
    proof.require(Operation.CREATE)
    reference = clean_identifier(hold.reference)
    prepared.run(statements.LOCK_REFERENCE, [reference, hold.organization_id])
    if not (saved := prepared.run(statements.CLAIM, vars(hold) | {"clean_reference": reference})):
        return False
    ((hold.pk,),) = saved
    proof.record(hold, after={"expires_at": hold.expires_at})
    return True


def bind(hold: Hold, intent: str, *, proof: Proof) -> None:
    proof.require(Operation.BIND, on=hold)
    hold.bind_intent = intent
    _end([hold], HoldState.BOUND, proof)
    proof.record(hold, after={"bind_intent": intent})


def release(hold: Hold, *, proof: Proof) -> None:
    proof.require(Operation.RELEASE, on=hold)
    _end([hold], HoldState.RELEASED, proof)
    proof.record(hold)


def expire_overdue(holds: Sequence[Hold], *, proof: Proof) -> None:
    """Whichever command first finds that a hold's time is up stores the fact."""
    now = proof.access.now
    overdue = [hold for hold in holds if hold.state == HoldState.LIVE and hold.expires_at <= now]
    for hold in overdue:
        proof.require(EXPIRE, *Operation, on=hold)
        proof.record(hold, event=EXPIRE)
    _end(overdue, HoldState.EXPIRED, proof)


def bury(hold: Hold, intent: str, *, proof: Proof) -> None:
    proof.require(Operation.SETTLE, on=hold)
    Tombstone.objects.create(hold=hold, intent=intent, at=proof.access.now)
    proof.record(hold, after={"bind_intent": intent})


def keep(receipt: Receipt, *, took_effect: bool, proof: Proof) -> None:
    """A command that changed no hold has still spent its key, and the journal says so."""
    proof.require(receipt.operation, on=receipt.hold)
    ((receipt.pk,),) = prepared.run(statements.KEEP_RECEIPT, vars(receipt))
    if not took_effect:
        facts = {"served_operation": receipt.operation, "served_outcome": receipt.outcome}
        proof.record(receipt.hold or receipt, after=facts, event=ANSWERED)


def _end(holds: Sequence[Hold], state: HoldState, proof: Proof) -> None:
    for hold in holds:
        hold.state, hold.ended_at = state.value, proof.access.now
    bulk.update(holds, "state", "bind_intent", "ended_at")
