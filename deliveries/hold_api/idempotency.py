"""A command, from its key to its receipt: it runs once, and is answered the same way for ever."""

from dataclasses import dataclass
from typing import NamedTuple
from uuid import UUID

from django.db import OperationalError, connection
from psycopg.errors import LockNotAvailable

from deliveries.hold_api import operations, statements, store, unversioned
from deliveries.hold_api.callers import Caller, CallerAccess
from deliveries.hold_api.models import Hold, Receipt
from deliveries.hold_api.operations import Result
from deliveries.protocol import schemas
from deliveries.protocol.fingerprints import CommandIdentity
from deliveries.protocol.problems import FINAL_PROBLEMS, ProblemError, ProblemKind
from deliveries.protocol.wire import Operation
from workbench.authority import rules
from workbench.authority.proofs import Proof
from workbench.authority.transaction import authority
from workbench.database import prepared


@dataclass(frozen=True)
class Command:
    operation: Operation
    resource: UUID | None
    key: str
    text: str
    # Or why it could not be a new command. Under a spent key, that makes it a conflict.
    identity: CommandIdentity | ProblemError


class Answer(NamedTuple):
    status: int
    text: str
    is_replay: bool


def answer(caller: Caller, command: Command) -> Answer:
    """The order matters: access before any receipt, and receipts before the pause."""
    identity = command.identity
    fingerprint = identity.fingerprint() if isinstance(identity, CommandIdentity) else ""
    with authority(command.operation.value, actor=caller.actor) as current:
        _lock_key(caller, command.key)
        hold = _lock_hold(caller, command.resource)
        current.access = access = CallerAccess.afresh(caller, command.key)
        rules.authorize(current.access, current.action, hold)
        if first := access.first:
            if first.fingerprint != fingerprint:
                raise ProblemError(ProblemKind.IDENTITY_CONFLICT)
            return Answer(first.status, first.reply, is_replay=True)
        if isinstance(identity, ProblemError):
            raise identity
        if access.caller.is_retired and command.operation in (Operation.CREATE, Operation.BIND):
            raise ProblemError(ProblemKind.RETIRED)
        proof = current.prove(hold)
        result = _older_refusal(command.key, identity, hold, caller) or _run(
            identity, hold, caller, proof
        )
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
        store.keep(receipt, took_effect=result.took_effect, proof=proof)
    return Answer(receipt.status, receipt.reply, is_replay=False)


def _lock_key(caller: Caller, key: str) -> None:
    try:
        prepared.run(statements.LOCK_KEY, [key, caller.client_id])
    except OperationalError as error:
        if isinstance(error.__cause__, LockNotAvailable):
            raise ProblemError(ProblemKind.IN_PROGRESS, retry_after=1) from error
        raise


def _lock_hold(caller: Caller, resource: UUID | None) -> Hold | None:
    if resource is not None:
        for row in prepared.run(statements.LOCK_HOLD, [resource, caller.organization_id]):
            return Hold.from_db(connection.alias, statements.HOLD_COLUMNS, row)
    return None


def _older_refusal(
    key: str, identity: CommandIdentity, hold: Hold | None, caller: Caller
) -> Result | None:
    reference = identity.body.reference if isinstance(identity.body, schemas.CreateHold) else None
    try:
        unversioned.require_new(caller.client_id, caller.organization_id, key, reference)
    except ProblemError as refused:
        if refused.kind not in FINAL_PROBLEMS:
            raise
        return operations.refusal(hold, refused.kind, refused.problem.detail)
    return None


def _run(identity: CommandIdentity, hold: Hold | None, caller: Caller, proof: Proof) -> Result:
    body = identity.body
    if isinstance(body, schemas.CreateHold):
        return operations.create(body, caller, proof)
    hold = caller.require_reach(hold, identity.operation.scope)
    store.expire_overdue([hold], proof=proof)
    if isinstance(body, schemas.SettleHold):
        return operations.settle(hold, body.intent, caller, proof)
    if identity.bind_intent:
        return operations.bind(hold, identity.bind_intent, caller, proof)
    return operations.release(hold, caller, proof)
