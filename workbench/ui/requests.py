"""Gives each signed-in request its `AccessContext`, and turns refusals into responses."""

from collections.abc import Callable, Mapping
from typing import Any, cast

from django.contrib.auth.middleware import get_user
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.utils import timezone
from django_htmx.middleware import HtmxDetails

from workbench.authority.access import AccessContext
from workbench.authority.actors import Actor
from workbench.authority.models import Person
from workbench.authority.refusals import (
    Conflict,
    Invalid,
    NotFound,
    NotPermitted,
    Refusal,
    TooManyGuesses,
    TryLater,
)

STATUS = {
    NotFound: 404,
    NotPermitted: 403,
    Conflict: 409,
    Invalid: 422,
    TooManyGuesses: 429,
    TryLater: 503,
}
RETRY_AFTER_SECONDS = 60


class Request(HttpRequest):
    """A request from a signed-in person."""

    actor: Actor
    access: AccessContext
    htmx: HtmxDetails


class AccessMiddleware:
    def __init__(self, get_response: Callable[[HttpRequest], HttpResponse]) -> None:
        self.get_response = get_response

    def __call__(self, request: Request) -> HttpResponse:
        if not request.user.is_authenticated:
            return self.get_response(request)
        # Not the lazy `request.user`, through which a kept statement would keep the whole request.
        person = cast(Person, get_user(request))
        request.actor = Actor.of(person, session=request.session.session_key or "")
        request.access = AccessContext.of(request.actor)
        with timezone.override(request.access.policy.agency.time_zone):
            return self.get_response(request)

    def process_exception(self, request: Request, error: Exception) -> HttpResponse | None:
        return refusal_page(request, error) if isinstance(error, Refusal) else None


def refusal_page(request: HttpRequest, refusal: Refusal, **context: Any) -> HttpResponse:
    page = render(request, "actions/refused.html", {"refusal": refusal, **context})
    return with_status(page, refusal)


def with_status(response: HttpResponse, refusal: Refusal) -> HttpResponse:
    response.status_code = next(code for kind, code in STATUS.items() if isinstance(refusal, kind))
    if isinstance(refusal, TryLater):
        response["Retry-After"] = RETRY_AFTER_SECONDS
    return response


def render_page(request: Request, template: str, context: Mapping[str, Any]) -> HttpResponse:
    """Render a page or, when one of its live regions asks, only the partial named by its id."""
    region = [f"{template}#{request.htmx.target}"] if request.htmx else []
    return render(request, [*region, template], context)
