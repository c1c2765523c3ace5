"""Write holds, tombstones and receipts. The caller has locked each hold that it passes."""

from collections.abc import Sequence

from deliveries.hold_api.actions import EXPIRE
from deliveries.hold_api.models import Hold, HoldState, Receipt, Tombstone
from deliveries.protocol.wire import Operation
from workbench.authority.proofs import Proof
from workbench.database import bulk


def create(hold: Hold, *, proof: Proof) -> None:
    """Save a new hold. The caller has locked its reference, and found it free."""
    proof.require(Operation.CREATE)
    bulk.insert([hold])
    proof.record(hold, after={"expires_at": hold.expires_at})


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
    """Expire those of the holds whose time is up."""
    now = proof.access.now
    overdue = [hold for hold in holds if hold.state == HoldState.LIVE and hold.expires_at <= now]
    for hold in overdue:
        proof.require(EXPIRE, *Operation, on=hold)
        proof.record(hold, event=EXPIRE)
    _end(overdue, HoldState.EXPIRED, proof)


def add_tombstone(hold: Hold, intent: str, *, proof: Proof) -> None:
    proof.require(Operation.SETTLE, on=hold)
    Tombstone.objects.create(hold=hold, intent=intent, at=proof.access.now)
    proof.record(hold, after={"bind_intent": intent})


def save_receipt(receipt: Receipt, *, took_effect: bool, proof: Proof) -> None:
    """Save a receipt. If the command changed no hold, journal that it still used its key."""
    proof.require(receipt.operation, on=receipt.hold)
    bulk.insert([receipt])
    if not took_effect:
        facts = {"served_operation": receipt.operation, "served_outcome": receipt.outcome}
        proof.record(receipt.hold or receipt, after=facts, event="hold.answer")


def _end(holds: Sequence[Hold], state: HoldState, proof: Proof) -> None:
    for hold in holds:
        hold.state, hold.ended_at = state.value, proof.access.now
    bulk.update(holds, "state", "bind_intent", "ended_at")
