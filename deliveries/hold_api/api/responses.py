"""The middleware that serves the API, and its responses. Every failure is an RFC 9457 problem."""

import logging
from typing import Any

from django.db import InterfaceError, OperationalError
from django.http import Http404, HttpRequest, HttpResponse, UnreadablePostError
from django.urls import resolve
from ninja.errors import AuthenticationError

from deliveries.protocol.problems import MEDIA_TYPE, ProblemError, ProblemKind
from deliveries.protocol.schemas import MAX_BODY_BYTES
from workbench.authority.refusals import Paused, TryLater
from workbench.ui.middleware import CONTENT_SECURITY_POLICY, Handler
from workbench.ui.requests import RETRY_AFTER_SECONDS

URLCONF = "deliveries.hold_api.api.routes"

logger = logging.getLogger(__name__)


def serve_api(get_response: Handler) -> Handler:
    """Answer requests under /api/ before the session, cookie and CSRF middleware can run."""

    def handle(request: HttpRequest) -> HttpResponse:
        if not request.path_info.startswith("/api/"):
            return get_response(request)
        try:
            response = _dispatch(request)
        except Exception as error:
            response = error_response(request, error)
        response["Content-Security-Policy"] = CONTENT_SECURITY_POLICY
        response["Cache-Control"] = "no-store"
        response["Content-Length"] = len(response.content)
        return response

    return handle


def _dispatch(request: HttpRequest) -> HttpResponse:
    if int(request.META.get("CONTENT_LENGTH") or 0) > MAX_BODY_BYTES:
        raise ProblemError(ProblemKind.TOO_LARGE)
    match = request.resolver_match = resolve(request.path_info, URLCONF)
    response: HttpResponse = match.func(request, **match.kwargs)
    if response.status_code == ProblemKind.METHOD_NOT_ALLOWED.status:
        allowed = response["Allow"]
        response = problem_response(ProblemError(ProblemKind.METHOD_NOT_ALLOWED))
        response["Allow"] = allowed
    return response


def json_response(status: int, text: str) -> HttpResponse:
    media_type = MEDIA_TYPE if status >= 400 else "application/json"
    return HttpResponse(text, status=status, content_type=media_type)


def problem_response(error: ProblemError) -> HttpResponse:
    response = json_response(error.kind.status, error.problem.model_dump_json())
    if error.retry_after:
        response["Retry-After"] = error.retry_after
    if error.kind is ProblemKind.UNAUTHENTICATED:
        response["WWW-Authenticate"] = "Bearer"
    return response


def error_response(request: HttpRequest, error: Any) -> HttpResponse:
    return problem_response(_as_problem(request, error))


def _as_problem(request: HttpRequest, error: Exception) -> ProblemError:
    match error:
        case ProblemError():
            return error
        case AuthenticationError():
            return ProblemError(ProblemKind.UNAUTHENTICATED)
        case Http404():
            return ProblemError(ProblemKind.NOT_FOUND)
        case UnreadablePostError():
            return ProblemError(ProblemKind.MALFORMED)
        case Paused():
            return ProblemError(ProblemKind.PAUSED, retry_after=RETRY_AFTER_SECONDS)
        case TryLater():
            return ProblemError(ProblemKind.UNAVAILABLE, retry_after=1)
        case OperationalError() | InterfaceError():
            logger.warning("The database did not answer: %s", str(error).partition("\n")[0])
            return ProblemError(ProblemKind.UNAVAILABLE, retry_after=5)
    logger.error("Failed to answer %s %r", request.method, request.path, exc_info=error)
    return ProblemError(ProblemKind.SERVER_ERROR)
