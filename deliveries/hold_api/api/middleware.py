from django.http import HttpRequest, HttpResponse
from django.urls import resolve

from deliveries.hold_api.api import responses
from deliveries.protocol.parsing import MAX_BODY_BYTES
from deliveries.protocol.problems import ProblemError, ProblemKind
from workbench.ui.middleware import CONTENT_SECURITY_POLICY, Handler

URLCONF = "deliveries.hold_api.api.urls"


def serve_api(get_response: Handler) -> Handler:
    """Answer requests under /api/ before the session, cookie and CSRF middleware can run."""

    def handle(request: HttpRequest) -> HttpResponse:
        if not request.path_info.startswith("/api/"):
            return get_response(request)
        try:
            response = _dispatch(request)
        except Exception as error:
            response = responses.error_response(request, error)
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
        response = responses.problem_response(ProblemError(ProblemKind.METHOD_NOT_ALLOWED))
        response["Allow"] = allowed
    return response
