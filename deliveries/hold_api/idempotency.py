"""Run each command once, and give the same answer whenever its key is sent again."""

from dataclasses import dataclass
from datetime import timedelta
from typing import NamedTuple
from uuid import UUID

from pydantic import BaseModel

from deliveries.clients.authentication import Caller
from deliveries.hold_api import queries, store
from deliveries.hold_api.actions import require_own_hold
from deliveries.hold_api.models import Hold, HoldState, Receipt
from deliveries.legacy_commands import served as legacy
from deliveries.protocol import schemas
from deliveries.protocol.fingerprints import CommandIdentity
from deliveries.protocol.problems import FINAL_PROBLEMS, ProblemError, ProblemKind
from deliveries.protocol.wire import Operation
from workbench.authority import rules
from workbench.authority.proofs import Proof
from workbench.authority.transaction import authority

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


@dataclass(frozen=True)
class IncomingCommand:
    operation: Operation
    hold_id: UUID | None
    key: str
    text: str
    # An invalid command carries its error, because under a used key it gets a conflict instead.
    identity: CommandIdentity | ProblemError


class ApiReply(NamedTuple):
    status: int
    text: str
    is_replay: bool


def answer(caller: Caller, command: IncomingCommand) -> ApiReply:
    """Run a new command and store its receipt, or replay the receipt that its key already has.

    The order matters: access is checked before any receipt is shown, and a receipt is replayed
    before the pause is checked.
    """
    identity = command.identity
    fingerprint = identity.fingerprint() if isinstance(identity, CommandIdentity) else ""
    with authority(command.operation.value, actor=caller.actor) as current:
        queries.lock_key(caller, command.key)
        hold = queries.lock_hold(caller, command.hold_id) if command.hold_id else None
        current.access = access = queries.CallerAccess.read(caller, command.key)
        rules.authorize(current.access, current.action, hold)
        if first := access.first_reply:
            if first.fingerprint != fingerprint:
                raise ProblemError(ProblemKind.IDENTITY_CONFLICT)
            return ApiReply(first.status, first.text, is_replay=True)
        if isinstance(identity, ProblemError):
            raise identity
        if access.caller.is_retired and command.operation in (Operation.CREATE, Operation.BIND):
            raise ProblemError(ProblemKind.RETIRED)
        proof = current.prove(hold)
        result = _run(command.key, identity, hold, caller, proof)
        receipt = Receipt(
            client_id=caller.client_id,
            idempotency_key=command.key,
            fingerprint=fingerprint,
            operation=command.operation.value,
            protocol_version=identity.protocol_version,
            hold=result.hold,
            bind_intent=identity.bind_intent or "",
            body=command.text,
            status=result.status,
            reply=result.reply.model_dump_json(),
            outcome=result.outcome,
            at=proof.access.now,
        )
        store.save_receipt(receipt, took_effect=result.took_effect, proof=proof)
    return ApiReply(receipt.status, receipt.reply, is_replay=False)


def answer_unversioned(caller: Caller, key: str, path: str, body: bytes) -> ApiReply:
    """Replay a legacy command's receipt. A request with no protocol version never executes."""
    if receipt := legacy.imported_receipt(caller, key, path, body):
        return ApiReply(*receipt, is_replay=True)
    raise ProblemError(ProblemKind.UNSUPPORTED_VERSION)


def _run(
    key: str, identity: CommandIdentity, hold: Hold | None, caller: Caller, proof: Proof
) -> CommandResult:
    body = identity.body
    reference = body.reference if isinstance(body, schemas.CreateHold) else None
    if problem := legacy.conflict_with(caller, key, reference):
        if problem not in FINAL_PROBLEMS:
            raise ProblemError(problem)
        return refusal(hold, problem)
    if isinstance(body, schemas.CreateHold):
        return create(body, caller, proof)
    hold = require_own_hold(caller, hold, identity.operation.scope)
    store.expire_overdue([hold], proof=proof)
    if isinstance(body, schemas.SettleHold):
        return settle(hold, body.intent, caller, proof)
    if identity.bind_intent:
        return bind(hold, identity.bind_intent, caller, proof)
    return release(hold, caller, proof)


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
