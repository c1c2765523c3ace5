"""The API's routes. Their names and docstrings are published in the OpenAPI document."""

from functools import cache
from typing import Any
from uuid import UUID

from django.http import Http404, HttpRequest, HttpResponse, JsonResponse
from django.urls import path
from django.views.decorators.http import require_safe
from ninja import NinjaAPI
from ninja.errors import HttpError, ValidationError
from ninja.security import HttpBearer

from deliveries.clients import authentication
from deliveries.clients.authentication import Caller
from deliveries.hold_api import store
from deliveries.hold_api.actions import require_own_hold
from deliveries.hold_api.api import description, responses
from deliveries.hold_api.api.description import describe_command, describe_problems
from deliveries.hold_api.api.idempotency import AuthenticatedRequest, answer
from deliveries.hold_api.models import Hold
from deliveries.protocol import schemas, wire
from deliveries.protocol.problems import ProblemKind
from deliveries.protocol.wire import Operation, Scope
from workbench.authority.models import Gate


class SignedToken(HttpBearer):
    def authenticate(self, request: HttpRequest, token: str) -> Caller:
        caller = authentication.identify(token)
        authentication.count_call(caller)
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
    api.add_exception_handler(handled, responses.error_response)


def command_route(operation: Operation, response: Any, *refusals: ProblemKind) -> Any:
    return api.post(
        operation.path("{uuid:hold_id}").removeprefix(wire.ROOT),
        response=response,
        operation_id=operation.name.lower(),
        openapi_extra=describe_command(operation, refusals),
    )


@command_route(Operation.CREATE, {201: schemas.Hold}, ProblemKind.REFERENCE_TAKEN)
def create_a_hold(request: AuthenticatedRequest) -> HttpResponse:
    """Claims a reference for a time. Needs the scope hold.create, which grants no read."""
    return answer(request, Operation.CREATE, None)


@command_route(Operation.RELEASE, schemas.Hold, ProblemKind.NOT_FOUND, ProblemKind.ALREADY_BOUND)
def release_a_hold(request: AuthenticatedRequest, hold_id: UUID) -> HttpResponse:
    """Frees the reference of an unbound hold that this client created. Needs hold.create."""
    return answer(request, Operation.RELEASE, hold_id)


@command_route(
    Operation.BIND,
    schemas.Evidence,
    ProblemKind.NOT_FOUND,
    ProblemKind.INTENT_SETTLED,
    *store.PROBLEM_BY_STATE.values(),
)
def bind_a_hold(request: AuthenticatedRequest, hold_id: UUID) -> HttpResponse:
    """Commits a live hold under an intent that the caller chose. Needs hold.bind."""
    return answer(request, Operation.BIND, hold_id)


@command_route(Operation.SETTLE, schemas.Settlement, ProblemKind.NOT_FOUND)
def settle_an_intent(request: AuthenticatedRequest, hold_id: UUID) -> HttpResponse:
    """Says that the intent bound the hold, or promises that it never will. Needs hold.settle."""
    return answer(request, Operation.SETTLE, hold_id)


@api.get(
    "/holds/{uuid:hold_id}/evidence",
    response=schemas.Evidence,
    operation_id="evidence",
    openapi_extra=describe_problems(
        [ProblemKind.FORBIDDEN, ProblemKind.NOT_FOUND, ProblemKind.PAUSED]
    ),
)
def read_the_evidence(request: AuthenticatedRequest, hold_id: UUID) -> HttpResponse:
    """Changes nothing, so it cannot prove that a bind will not arrive. Needs hold.evidence."""
    caller = request.auth
    caller.require_scope(Scope.EVIDENCE)
    hold = require_own_hold(caller, Hold.objects.filter(public_id=hold_id).first(), Scope.EVIDENCE)
    return responses.json_response(200, store.evidence(hold, caller).model_dump_json())


@api.get(
    "/gate", response=schemas.GateState, operation_id="gate", openapi_extra=describe_problems([])
)
def read_the_gate(request: AuthenticatedRequest) -> schemas.GateState:
    """Says whether new commands are being taken. Any client may ask."""
    gate = Gate.objects.get()
    return schemas.GateState(paused=gate.paused, epoch=gate.epoch, protocol_versions=[wire.VERSION])


@cache
def document() -> dict[str, Any]:
    found = dict(api.get_openapi_schema(path_prefix=f"{wire.ROOT}/"))
    found["components"]["schemas"] |= description.components()
    return found


@require_safe
def openapi(request: HttpRequest) -> HttpResponse:
    return JsonResponse(document())


@require_safe
def docs(request: HttpRequest) -> HttpResponse:
    return HttpResponse(description.reference_page(document()))


urlpatterns = [
    path("api/v2/", api.urls),
    path("api/v2/openapi.json", openapi),
    path("api/v2/docs", docs),
]
