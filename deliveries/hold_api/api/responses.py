"""Build the API's responses. Every failure becomes an RFC 9457 problem."""

import logging
from typing import Any

from django.db import InterfaceError, OperationalError
from django.http import Http404, HttpRequest, HttpResponse, UnreadablePostError
from ninja.errors import AuthenticationError

from deliveries.protocol.problems import MEDIA_TYPE, ProblemError, ProblemKind
from workbench.authority.refusals import Paused, TryLater
from workbench.ui.requests import RETRY_AFTER_SECONDS

logger = logging.getLogger(__name__)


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
