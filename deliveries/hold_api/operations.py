"""What each new command does to a hold that is already locked, and what it answers."""

from datetime import timedelta
from typing import NamedTuple

from pydantic import BaseModel

from deliveries.clients.authentication import Caller
from deliveries.hold_api import queries, store
from deliveries.hold_api.models import Hold, HoldState
from deliveries.protocol import schemas
from deliveries.protocol.problems import ProblemKind
from workbench.authority.proofs import Proof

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


def create(body: schemas.CreateHold, caller: Caller, proof: Proof) -> CommandResult:
    others = queries.lock_reference(caller, body.reference)
    store.expire_overdue(others, proof=proof)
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
    store.create(hold, proof=proof)
    return CommandResult(hold, 201, _as_schema(hold, caller), hold.state, took_effect=True)


def release(hold: Hold, caller: Caller, proof: Proof) -> CommandResult:
    if hold.state == HoldState.BOUND:
        return refusal(hold, ProblemKind.ALREADY_BOUND)
    if was_live := hold.state == HoldState.LIVE:
        store.release(hold, proof=proof)
    return CommandResult(hold, 200, _as_schema(hold, caller), hold.state, was_live)


def bind(hold: Hold, intent: str, caller: Caller, proof: Proof) -> CommandResult:
    if hold.bind_intent == intent:
        return CommandResult(hold, 200, evidence(hold, caller), hold.state)
    if queries.has_tombstone(hold, intent):
        return refusal(hold, ProblemKind.INTENT_SETTLED)
    if hold.state != HoldState.LIVE:
        return refusal(hold, PROBLEM_BY_STATE[HoldState(hold.state)])
    store.bind(hold, intent, proof=proof)
    return CommandResult(hold, 200, evidence(hold, caller), hold.state, took_effect=True)


def settle(hold: Hold, intent: str, caller: Caller, proof: Proof) -> CommandResult:
    """Report that the intent bound the hold, or else make sure that it never will."""
    committed = hold.bind_intent == intent
    if is_new := not committed and not queries.has_tombstone(hold, intent):
        store.add_tombstone(hold, intent, proof=proof)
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
