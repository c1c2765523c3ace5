"""Carry out commands on holds, and write their tombstones and receipts."""

from collections.abc import Sequence
from datetime import timedelta
from typing import NamedTuple

from pydantic import BaseModel

from deliveries.clients.authentication import Caller
from deliveries.hold_api import queries
from deliveries.hold_api.actions import EXPIRE, require_own_hold
from deliveries.hold_api.models import Hold, HoldState, Receipt, Tombstone
from deliveries.legacy_commands.queries import conflict_with
from deliveries.protocol import schemas
from deliveries.protocol.fingerprints import CommandIdentity
from deliveries.protocol.problems import FINAL_PROBLEMS, ProblemError, ProblemKind
from deliveries.protocol.wire import Operation
from workbench.authority.proofs import Proof
from workbench.database import bulk

PROBLEM_BY_STATE = {
    HoldState.BOUND: ProblemKind.ALREADY_BOUND,
    HoldState.EXPIRED: ProblemKind.HOLD_EXPIRED,
    HoldState.RELEASED: ProblemKind.HOLD_RELEASED,
}


class CommandResult(NamedTuple):
    hold: Hold | None
    status: int
    reply: BaseModel
    outcome: str
    took_effect: bool = False


def run(
    key: str, identity: CommandIdentity, hold: Hold | None, caller: Caller, proof: Proof
) -> CommandResult:
    """Carry out a command whose key is new. The caller has locked the hold."""
    body = identity.body
    reference = body.reference if isinstance(body, schemas.CreateHold) else None
    if problem := conflict_with(caller, key, reference):
        if problem not in FINAL_PROBLEMS:
            raise ProblemError(problem)
        return refusal(hold, problem)
    if isinstance(body, schemas.CreateHold):
        return create(body, caller, proof)
    hold = require_own_hold(caller, hold, identity.operation.scope)
    expire_overdue([hold], proof=proof)
    if isinstance(body, schemas.SettleHold):
        return settle(hold, body.intent, caller, proof)
    if identity.bind_intent:
        return bind(hold, identity.bind_intent, caller, proof)
    return release(hold, caller, proof)


def create(body: schemas.CreateHold, caller: Caller, proof: Proof) -> CommandResult:
    proof.require(Operation.CREATE)
    others = queries.lock_reference(caller, body.reference)
    expire_overdue(others, proof=proof)
    if any(other.state != HoldState.EXPIRED for other in others):
        return refusal(None, ProblemKind.REFERENCE_TAKEN)
    now = proof.access.now
    hold = Hold(
        organization_id=caller.organization_id,
        client_id=caller.client_id,
        created_at=now,
        expires_at=now + timedelta(seconds=body.ttl_seconds or schemas.DEFAULT_TTL_SECONDS),
        **body.model_dump(exclude={"ttl_seconds"}),
    )
    bulk.insert([hold])
    proof.record(hold, after={"expires_at": hold.expires_at})
    return CommandResult(hold, 201, _as_schema(hold, caller), hold.state, took_effect=True)


def release(hold: Hold, caller: Caller, proof: Proof) -> CommandResult:
    proof.require(Operation.RELEASE, on=hold)
    if hold.state == HoldState.BOUND:
        return refusal(hold, ProblemKind.ALREADY_BOUND)
    if was_live := hold.state == HoldState.LIVE:
        _end([hold], HoldState.RELEASED, proof)
        proof.record(hold)
    return CommandResult(hold, 200, _as_schema(hold, caller), hold.state, was_live)


def bind(hold: Hold, intent: str, caller: Caller, proof: Proof) -> CommandResult:
    proof.require(Operation.BIND, on=hold)
    if hold.bind_intent == intent:
        return CommandResult(hold, 200, evidence(hold, caller), hold.state)
    if queries.has_tombstone(hold, intent):
        return refusal(hold, ProblemKind.INTENT_SETTLED)
    if hold.state != HoldState.LIVE:
        return refusal(hold, PROBLEM_BY_STATE[HoldState(hold.state)])
    hold.bind_intent = intent
    _end([hold], HoldState.BOUND, proof)
    proof.record(hold, after={"bind_intent": intent})
    return CommandResult(hold, 200, evidence(hold, caller), hold.state, took_effect=True)


def settle(hold: Hold, intent: str, caller: Caller, proof: Proof) -> CommandResult:
    """Report that the intent bound the hold, or else make sure that it never will."""
    proof.require(Operation.SETTLE, on=hold)
    committed = hold.bind_intent == intent
    if is_new := not committed and not queries.has_tombstone(hold, intent):
        Tombstone.objects.create(hold=hold, intent=intent, at=proof.access.now)
        proof.record(hold, after={"bind_intent": intent})
    settlement = schemas.Settlement(
        hold_id=hold.public_id,
        intent=intent,
        outcome="committed" if committed else "noncommit",
        evidence=evidence(hold, caller) if committed else None,
    )
    return CommandResult(hold, 200, settlement, settlement.outcome, is_new)


def evidence(hold: Hold, caller: Caller) -> schemas.Evidence:
    return schemas.Evidence(
        **vars(_as_schema(hold, caller)),
        bind_intent=hold.bind_intent or None,
        bound_at=hold.ended_at if hold.state == HoldState.BOUND else None,
    )


def _as_schema(hold: Hold, caller: Caller) -> schemas.Hold:
    names = {"id": hold.public_id, "organization": caller.organization}
    return schemas.Hold.model_validate(vars(hold) | names)


def refusal(hold: Hold | None, kind: ProblemKind) -> CommandResult:
    """Return a refusal that is stored as the receipt of the command's key."""
    return CommandResult(hold, kind.status, kind.problem(), kind.slug)


def expire_overdue(holds: Sequence[Hold], *, proof: Proof) -> None:
    """Expire those of the holds whose time is up. The caller has locked them."""
    now = proof.access.now
    overdue = [hold for hold in holds if hold.state == HoldState.LIVE and hold.expires_at <= now]
    for hold in overdue:
        proof.require(EXPIRE, *Operation, on=hold)
        proof.record(hold, event=EXPIRE)
    _end(overdue, HoldState.EXPIRED, proof)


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
