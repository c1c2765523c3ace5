from collections.abc import Callable
from typing import Any

from django.contrib.auth import SESSION_KEY
from django.contrib.auth.models import AnonymousUser
from django.http import HttpResponse

from workbench.accounts import unsent
from workbench.ui import sessions
from workbench.ui.requests import Request


class SessionLifeMiddleware:
    """Ends an expired session, and carries its unsent forms over to the next one."""

    def __init__(self, get_response: Callable[[Request], HttpResponse]) -> None:
        self.get_response = get_response

    def __call__(self, request: Request) -> HttpResponse:
        session = request.session
        kept = unsent.kept_forms(session)
        if SESSION_KEY in session and not (
            sessions.is_current(session, request.COOKIES) and request.user.is_authenticated
        ):
            # The old row is left for the periodic clean-up, so that this request writes nothing.
            # No cookie can revive it.
            request.session, request.user = type(session)(), AnonymousUser()
        response = self.get_response(request)
        if kept and unsent.KEY not in request.session:
            # The session was replaced, perhaps by someone other than the forms' owner.
            request.session[unsent.KEY] = kept
        if request.user.is_authenticated:
            unsent.mark_browser(request, response)
            sessions.note_activity(request, response)
        return response

    def process_view(
        self, request: Request, view: object, args: object, kwargs: dict[str, Any]
    ) -> HttpResponse | None:
        if not request.user.is_authenticated:
            unsent.keep_form(request)
            return None
        return unsent.restore_form(request, kwargs)
