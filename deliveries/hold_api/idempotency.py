"""Run each command once, and give the same answer whenever its key is sent again."""

from dataclasses import dataclass
from typing import NamedTuple
from uuid import UUID

from deliveries.clients.authentication import Caller
from deliveries.hold_api import operations, queries, store
from deliveries.hold_api.actions import require_own_hold
from deliveries.hold_api.models import Hold, Receipt
from deliveries.hold_api.operations import CommandResult
from deliveries.legacy_commands import served as legacy
from deliveries.protocol import schemas
from deliveries.protocol.fingerprints import CommandIdentity
from deliveries.protocol.problems import FINAL_PROBLEMS, ProblemError, ProblemKind
from deliveries.protocol.wire import Operation
from workbench.authority import rules
from workbench.authority.proofs import Proof
from workbench.authority.transaction import authority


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
        return operations.refusal(hold, problem)
    if isinstance(body, schemas.CreateHold):
        return operations.create(body, caller, proof)
    hold = require_own_hold(caller, hold, identity.operation.scope)
    store.expire_overdue([hold], proof=proof)
    if isinstance(body, schemas.SettleHold):
        return operations.settle(hold, body.intent, caller, proof)
    if identity.bind_intent:
        return operations.bind(hold, identity.bind_intent, caller, proof)
    return operations.release(hold, caller, proof)
