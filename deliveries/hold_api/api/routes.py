"""The four policies, and the gate."""

from typing import Any
from uuid import UUID

from django.http import Http404, HttpRequest, HttpResponse
from ninja import NinjaAPI
from ninja.errors import HttpError, ValidationError
from ninja.security import HttpBearer

from deliveries.hold_api import callers, idempotency, operations, unversioned
from deliveries.hold_api.api import requests, responses
from deliveries.hold_api.api.description import about_command, about_problems
from deliveries.hold_api.callers import Caller
from deliveries.hold_api.models import Client, Hold
from deliveries.protocol import schemas, wire
from deliveries.protocol.problems import ProblemKind
from deliveries.protocol.wire import Operation, Scope
from workbench.authority.models import Gate


class Call(HttpRequest):
    auth: Caller


class SignedToken(HttpBearer):
    def authenticate(self, request: HttpRequest, token: str) -> Caller:
        caller = callers.identify(token)
        callers.count_call(caller)
        return caller


api = NinjaAPI(
    title="Operator Workbench holds",
    version=wire.VERSION,
    description="Commands that take effect once, however late or often they are sent.",
    auth=SignedToken(),
    openapi_url=None,
    docs_url=None,
    urls_namespace="api",
)
for handled in (Exception, Http404, HttpError, ValidationError):
    api.add_exception_handler(handled, responses.for_error)


def command(operation: Operation, response: Any, *refusals: ProblemKind) -> Any:
    return api.post(
        operation.path("{uuid:hold_id}").removeprefix(wire.ROOT),
        response=response,
        operation_id=operation.name.lower(),
        openapi_extra=about_command(operation, refusals),
    )


@command(Operation.CREATE, {201: schemas.Hold}, ProblemKind.REFERENCE_TAKEN)
def create_a_hold(request: Call) -> HttpResponse:
    """Claims a reference for a time. Needs the scope hold.create, which grants no read."""
    return _serve(request, Operation.CREATE, None)


@command(Operation.RELEASE, schemas.Hold, ProblemKind.NOT_FOUND, ProblemKind.ALREADY_BOUND)
def release_a_hold(request: Call, hold_id: UUID) -> HttpResponse:
    """Frees the reference of an unbound hold that this client created. Needs hold.create."""
    return _serve(request, Operation.RELEASE, hold_id)


@command(
    Operation.BIND,
    schemas.Evidence,
    ProblemKind.NOT_FOUND,
    ProblemKind.INTENT_SETTLED,
    *operations.WHY_NOT_LIVE.values(),
)
def bind_a_hold(request: Call, hold_id: UUID) -> HttpResponse:
    """Commits a live hold under an intent that the caller chose. Needs hold.bind."""
    return _serve(request, Operation.BIND, hold_id)


@command(Operation.SETTLE, schemas.Settlement, ProblemKind.NOT_FOUND)
def settle_an_intent(request: Call, hold_id: UUID) -> HttpResponse:
    """Says that the intent bound the hold, or promises that it never will. Needs hold.settle."""
    return _serve(request, Operation.SETTLE, hold_id)


@api.get(
    "/holds/{uuid:hold_id}/evidence",
    response=schemas.Evidence,
    operation_id="evidence",
    openapi_extra=about_problems(
        [ProblemKind.FORBIDDEN, ProblemKind.NOT_FOUND, ProblemKind.PAUSED]
    ),
)
def read_the_evidence(request: Call, hold_id: UUID) -> HttpResponse:
    """Changes nothing, so it cannot prove that a bind will not arrive. Needs hold.evidence."""
    caller = request.auth
    caller.require(Scope.EVIDENCE)
    hold = caller.require_reach(Hold.objects.filter(public_id=hold_id).first(), Scope.EVIDENCE)
    return responses.of_json(200, operations.evidence(hold, caller).model_dump_json())


@api.get("/gate", response=schemas.GateState, operation_id="gate", openapi_extra=about_problems([]))
def read_the_gate(request: Call) -> schemas.GateState:
    """Says whether new commands are being taken. Any client may ask."""
    gate = Gate.objects.get()
    return schemas.GateState(paused=gate.paused, epoch=gate.epoch, protocol_versions=[wire.VERSION])


def _serve(request: Call, operation: Operation, hold_id: UUID | None) -> HttpResponse:
    caller = request.auth
    caller.require(operation.scope)
    if wire.VERSION_HEADER in request.headers:
        answer = idempotency.answer(
            caller, requests.command_of(request, caller, operation, hold_id)
        )
    else:
        key, body = requests.key_of(request), requests.body_of(request)
        client = Client.objects.get(pk=caller.client_id)
        answer = idempotency.Answer(
            *unversioned.answer(client, key, request.path, body), is_replay=True
        )
    response = responses.of_json(answer.status, answer.text)
    if answer.is_replay:
        response[wire.REPLAY_HEADER] = "true"
    return response
