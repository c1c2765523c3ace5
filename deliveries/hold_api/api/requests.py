"""Read a command from an HTTP request."""

import re
from uuid import UUID

from django.http import HttpRequest

from deliveries.clients.authentication import Caller
from deliveries.hold_api.idempotency import IncomingCommand
from deliveries.protocol import parsing, schemas, wire
from deliveries.protocol.fingerprints import CommandIdentity
from deliveries.protocol.problems import ProblemError, ProblemKind
from deliveries.protocol.wire import Operation


def read_key(request: HttpRequest) -> str:
    if not (key := _identifier(request.headers.get(wire.KEY_HEADER, ""))):
        raise ProblemError(ProblemKind.KEY_REQUIRED, schemas.IDENTIFIER_RULE)
    return key


def read_body(request: HttpRequest) -> bytes:
    # Django takes a chunked body for an empty one.
    is_chunked = "Transfer-Encoding" in request.headers
    stream = request.META["wsgi.input"] if is_chunked else request
    data = bytes(stream.read(parsing.MAX_BODY_BYTES + 1))
    if len(data) > parsing.MAX_BODY_BYTES:
        raise ProblemError(ProblemKind.TOO_LARGE)
    return data


def read_command(
    request: HttpRequest, caller: Caller, operation: Operation, resource: UUID | None
) -> IncomingCommand:
    key, data = read_key(request), read_body(request)
    if data and request.content_type != "application/json":
        raise ProblemError(ProblemKind.UNSUPPORTED_MEDIA_TYPE)
    value = parsing.read_json(data or b"{}")
    identity: CommandIdentity | ProblemError
    try:
        if request.headers[wire.VERSION_HEADER] != wire.VERSION:
            raise ProblemError(ProblemKind.UNSUPPORTED_VERSION)
        identity = CommandIdentity(
            operation=operation,
            organization=caller.organization,
            client=caller.name,
            resource=resource,
            bind_intent=_intent(request, operation),
            body=parsing.validate(schemas.BODIES[operation], value),
        )
    except ProblemError as error:
        identity = error
    return IncomingCommand(operation, resource, key, data.decode(), identity)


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
