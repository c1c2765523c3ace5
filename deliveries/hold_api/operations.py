"""What each new command does to a hold that is already locked, and what it answers."""

from datetime import timedelta
from typing import NamedTuple

from django.db.models.lookups import Exact
from pydantic import BaseModel

from deliveries.hold_api import statements, store
from deliveries.hold_api.callers import Caller
from deliveries.hold_api.models import Hold, HoldState
from deliveries.protocol import schemas
from deliveries.protocol.problems import ProblemKind
from workbench.authority.proofs import Proof
from workbench.database import prepared
from workbench.tables.identifiers import CleanIdentifier, clean_identifier

WHY_NOT_LIVE = {
    HoldState.BOUND: ProblemKind.ALREADY_BOUND,
    HoldState.EXPIRED: ProblemKind.HOLD_EXPIRED,
    HoldState.RELEASED: ProblemKind.HOLD_RELEASED,
}


class Result(NamedTuple):
    hold: Hold | None
    status: int
    reply: BaseModel
    outcome: str
    took_effect: bool = False


def create(body: schemas.CreateHold, caller: Caller, proof: Proof) -> Result:
    now = proof.access.now
    hold = Hold(
        organization_id=caller.organization_id,
        client_id=caller.client_id,
        created_at=now,
        expires_at=now + timedelta(seconds=body.ttl_seconds or schemas.DEFAULT_TTL_SECONDS),
        **body.model_dump(exclude={"ttl_seconds"}),
    )
    while not store.claim(hold, proof=proof):
        in_the_way = Hold.objects.select_for_update(no_key=True).filter(
            Exact(CleanIdentifier("reference"), clean_identifier(body.reference)),
            organization=caller.organization_id,
            state__in=[HoldState.LIVE, HoldState.BOUND],
        )
        others = list(in_the_way)
        store.expire_overdue(others, proof=proof)
        if any(other.state != HoldState.EXPIRED for other in others):
            return refusal(None, ProblemKind.REFERENCE_TAKEN)
    return Result(hold, 201, _summary(hold, caller), hold.state, took_effect=True)


def release(hold: Hold, caller: Caller, proof: Proof) -> Result:
    if hold.state == HoldState.BOUND:
        return refusal(hold, ProblemKind.ALREADY_BOUND)
    if was_live := hold.state == HoldState.LIVE:
        store.release(hold, proof=proof)
    return Result(hold, 200, _summary(hold, caller), hold.state, was_live)


def bind(hold: Hold, intent: str, caller: Caller, proof: Proof) -> Result:
    if hold.bind_intent == intent:
        return Result(hold, 200, evidence(hold, caller), hold.state)
    if _is_buried(hold, intent):
        return refusal(hold, ProblemKind.INTENT_SETTLED)
    if hold.state != HoldState.LIVE:
        return refusal(hold, WHY_NOT_LIVE[HoldState(hold.state)])
    store.bind(hold, intent, proof=proof)
    return Result(hold, 200, evidence(hold, caller), hold.state, took_effect=True)


def settle(hold: Hold, intent: str, caller: Caller, proof: Proof) -> Result:
    committed = hold.bind_intent == intent
    if is_new := not committed and not _is_buried(hold, intent):
        store.bury(hold, intent, proof=proof)
    settlement = schemas.Settlement(
        hold_id=hold.public_id,
        intent=intent,
        outcome="committed" if committed else "noncommit",
        evidence=evidence(hold, caller) if committed else None,
    )
    return Result(hold, 200, settlement, settlement.outcome, is_new)


def evidence(hold: Hold, caller: Caller) -> schemas.Evidence:
    return schemas.Evidence(
        **vars(_summary(hold, caller)),
        bind_intent=hold.bind_intent or None,
        bound_at=hold.ended_at if hold.state == HoldState.BOUND else None,
    )


def _summary(hold: Hold, caller: Caller) -> schemas.Hold:
    names = {"id": hold.public_id, "organization": caller.organization}
    return schemas.Hold.model_validate(vars(hold) | names)


def _is_buried(hold: Hold, intent: str) -> bool:
    return bool(prepared.run(statements.TOMBSTONE, [hold.pk, intent]))


def refusal(hold: Hold | None, kind: ProblemKind, detail: str = "") -> Result:
    return Result(hold, kind.status, kind.problem(detail), kind.slug)
