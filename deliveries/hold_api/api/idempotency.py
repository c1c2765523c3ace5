"""Run each command once, and give the same answer whenever its key is sent again."""

import re
from uuid import UUID

from django.http import HttpRequest, HttpResponse

from deliveries.clients.authentication import Caller
from deliveries.hold_api import queries, store
from deliveries.hold_api.api.responses import json_response
from deliveries.hold_api.models import Receipt
from deliveries.legacy_commands.queries import imported_receipt
from deliveries.protocol import schemas, wire
from deliveries.protocol.fingerprints import CommandIdentity
from deliveries.protocol.problems import ProblemError, ProblemKind
from deliveries.protocol.wire import Operation
from workbench.authority import rules
from workbench.authority.transaction import authority


class AuthenticatedRequest(HttpRequest):
    auth: Caller


def answer(
    request: AuthenticatedRequest, operation: Operation, hold_id: UUID | None
) -> HttpResponse:
    """Run a new command and store its receipt, or replay the receipt that its key already has.

    The order matters: access is checked before any receipt is shown, and a receipt is replayed
    before the pause is checked.
    """
    caller = request.auth
    caller.require_scope(operation.scope)
    if not (key := _identifier(request.headers.get(wire.KEY_HEADER, ""))):
        raise ProblemError(ProblemKind.KEY_REQUIRED, schemas.IDENTIFIER_RULE)
    body = _body(request)
    if wire.VERSION_HEADER not in request.headers:
        # Such a request never executes. It can only get the receipt of a legacy command.
        if imported := imported_receipt(caller, key, request.path, body):
            return _replay(*imported)
        raise ProblemError(ProblemKind.UNSUPPORTED_VERSION)

    identity = _identity(request, operation, hold_id, body)
    fingerprint = identity.fingerprint() if isinstance(identity, CommandIdentity) else ""
    with authority(operation.value, actor=caller.actor) as current:
        queries.lock_key(caller, key)
        hold = queries.lock_hold(caller, hold_id) if hold_id else None
        current.access = access = queries.CallerAccess.read(caller, key)
        rules.authorize(current.access, current.action, hold)
        if first := access.first_reply:
            if first.fingerprint != fingerprint:
                raise ProblemError(ProblemKind.IDENTITY_CONFLICT)
            return _replay(first.status, first.text)
        if isinstance(identity, ProblemError):
            raise identity
        if access.caller.is_retired and operation in (Operation.CREATE, Operation.BIND):
            raise ProblemError(ProblemKind.RETIRED)
        proof = current.prove(hold)
        result = store.run(key, identity, hold, caller, proof)
        receipt = Receipt(
            client_id=caller.client_id,
            idempotency_key=key,
            fingerprint=fingerprint,
            operation=operation.value,
            protocol_version=identity.protocol_version,
            hold=result.hold,
            bind_intent=identity.bind_intent or "",
            body=body.decode(),
            status=result.status,
            reply=result.reply.model_dump_json(),
            outcome=result.outcome,
            at=proof.access.now,
        )
        store.save_receipt(receipt, took_effect=result.took_effect, proof=proof)
    return json_response(receipt.status, receipt.reply)


def _replay(status: int, text: str) -> HttpResponse:
    response = json_response(status, text)
    response[wire.REPLAY_HEADER] = "true"
    return response


def _body(request: HttpRequest) -> bytes:
    # Django takes a chunked body for an empty one.
    is_chunked = "Transfer-Encoding" in request.headers
    stream = request.META["wsgi.input"] if is_chunked else request
    data = bytes(stream.read(schemas.MAX_BODY_BYTES + 1))
    if len(data) > schemas.MAX_BODY_BYTES:
        raise ProblemError(ProblemKind.TOO_LARGE)
    return data


def _identity(
    request: AuthenticatedRequest, operation: Operation, hold_id: UUID | None, body: bytes
) -> CommandIdentity | ProblemError:
    """Return an invalid command's error unraised, since under a used key it gets a conflict."""
    if body and request.content_type != "application/json":
        raise ProblemError(ProblemKind.UNSUPPORTED_MEDIA_TYPE)
    value = schemas.read_json(body or b"{}")
    if request.headers[wire.VERSION_HEADER] != wire.VERSION:
        return ProblemError(ProblemKind.UNSUPPORTED_VERSION)
    try:
        return CommandIdentity(
            operation=operation,
            organization=request.auth.organization,
            client=request.auth.name,
            resource=hold_id,
            bind_intent=_intent(request, operation),
            body=schemas.validate(schemas.BODIES[operation], value),
        )
    except ProblemError as error:
        return error


def _intent(request: HttpRequest, operation: Operation) -> str | None:
    sent = request.headers.get(wire.INTENT_HEADER)
    if operation != Operation.BIND:
        if sent is not None:
            raise ProblemError(ProblemKind.BAD_INTENT)
        return None
    if not (intent := _identifier(sent or "")):
        raise ProblemError(ProblemKind.BAD_INTENT, schemas.IDENTIFIER_RULE)
    return intent


def _identifier(header: str) -> str | None:
    """Return the header's value without any quotes, or None if it is not an identifier.

    A header that was sent twice arrives with a comma, and so is refused.
    """
    found = re.fullmatch(f'("?)({schemas.IDENTIFIER})\\1', header)
    return found[2] if found else None
