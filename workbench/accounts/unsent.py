"""Keeps the answers of a form that was sent after its session had ended.

They wait in the browser's next session, and refill the form only for the person who opened it.
The action is never carried out from them.
"""

import time
from collections.abc import Callable
from contextlib import suppress
from typing import Any, cast

from django.conf import settings
from django.contrib.auth import SESSION_KEY
from django.contrib.auth.models import AnonymousUser
from django.contrib.sessions.backends.base import SessionBase
from django.core.files.uploadhandler import MemoryFileUploadHandler
from django.core.signing import BadSignature, Signer
from django.http import HttpRequest, HttpResponse, QueryDict
from django.shortcuts import redirect
from django.utils.datastructures import MultiValueDict
from django.utils.translation import gettext as _

from workbench.accounts import unsent
from workbench.authority import capabilities
from workbench.authority.actions import ACTIONS
from workbench.authority.actors import Actor
from workbench.authority.forms import FormAction, without_secrets
from workbench.authority.models import Capability, Person
from workbench.authority.perform import Submission
from workbench.authority.refusals import NoCapability, Stale
from workbench.authority.tokens import digest
from workbench.ui import errors, sessions
from workbench.ui.kept_files import Files, KeptFiles
from workbench.ui.requests import Request, refusal_page
from workbench.ui.views import refused

KEY = "unsent"
MAX_FORMS = 5
# Marks a browser in which someone has signed in. Nobody else's upload is written to disk.
KNOWN_COOKIE = "known_browser"
MULTIPART = "multipart/form-data"


def kept_forms(session: SessionBase) -> dict[str, Any]:
    """Return the forms that are kept in this session, by their paths."""
    oldest = time.time() - settings.SESSION_COOKIE_AGE
    return {path: form for path, form in session.get(KEY, {}).items() if form.get("at", 0) > oldest}


def path_for(person: Person, session: SessionBase) -> str:
    """Return the path of this person's newest kept form, or an empty string."""
    theirs = [path for path, form in kept_forms(session).items() if form["person"] == person.pk]
    return theirs[-1] if theirs else ""


def keep_form(request: Request) -> Person | None:
    """Keep the form that this request sends, and return the person who opened it.

    Its token must be one that the workbench signed, so a stranger can store nothing.
    """
    route = request.resolver_match
    # A live preview is not a sent form: its page stays open, with the typing in it.
    if not route or route.kwargs.keys() != {"code", "subject_id"} or request.htmx:
        return None
    action, subject_id = ACTIONS.get(route.kwargs["code"]), route.kwargs["subject_id"]
    if request.method != "POST" or not isinstance(action, FormAction) or _is_cross_site(request):
        return None
    if not (is_known := _is_known_browser(request)):
        with suppress(AttributeError):  # The CSRF check may have read the body already.
            request.upload_handlers = [MemoryFileUploadHandler(request)]
    data: QueryDict = request.POST
    token = data.get("capability", "")
    if not (owner := capabilities.owner_of(token, action, subject_id)):
        return None
    if (capability := capabilities.find(token, actor=Actor.of(owner))) and capability.outcome:
        return owner  # It was carried out already.
    if request.FILES:
        files = KeptFiles(owner, action, subject_id)
        files.add_ticked(data, request.FILES)
        data = files.keep(data, request.FILES)
    fields = action.form.base_fields
    safe = {
        name: [without_secrets(fields.get(name), each) for each in answers]
        for name, answers in data.lists()
        if name != "csrfmiddlewaretoken"
    }
    form = {
        "person": owner.pk,
        "at": time.time(),
        "typed": {name: safe[name] for name in safe if any(safe[name]) or not data.get(name)},
        "lost_files": not (is_known or request.FILES) and request.content_type == MULTIPART,
    }
    earlier = list(kept_forms(request.session).items())[1 - MAX_FORMS :]
    request.session[KEY] = {**dict(earlier), request.path: form}
    return owner


def restore_form(request: Request, route: dict[str, Any]) -> HttpResponse | None:
    """Return the form as it stands now, with their answers, the first time its owner opens it."""
    kept = kept_forms(request.session)
    form = kept.get(request.path, {})
    is_theirs = form and form["person"] == request.access.person.pk
    if not is_theirs or request.htmx or request.method not in ("GET", "POST"):
        return None
    # During a pause it cannot be sent, so it is there again if they come back afterwards.
    if request.method == "POST" or not request.access.gate.paused:
        request.session[KEY] = {path: kept[path] for path in kept if path != request.path}
    return _filled_in(request, route, form) if request.method == "GET" else None


def csrf_failure(request: Request, reason: str = "") -> HttpResponse:
    """Keep a form whose CSRF token expired, as it does when someone signs in in another tab."""
    if not (owner := keep_form(request)):
        return errors.csrf_failure(request, reason)
    if request.user.is_authenticated and owner != request.user:
        sentence = _(
            "Someone else opened this form. It is kept for them, and comes back when they sign "
            "in again in this browser."
        )
        return refusal_page(request, NoCapability(sentence))
    # If the session has not changed, show the form at once, with a failed CSRF check's status.
    token = digest(request.POST.get("capability", ""))
    session = digest(request.session.session_key or "")
    is_same_session = Capability.objects.filter(token=token, session=session).exists()
    if is_same_session and request.resolver_match and request.path in kept_forms(request.session):
        form = request.session[KEY].pop(request.path)
        page = _filled_in(request, request.resolver_match.kwargs, form)
        page.status_code = 403
        return page
    return redirect(request.path)


def mark_browser(request: HttpRequest, response: HttpResponse) -> None:
    if not _is_known_browser(request):
        response.set_cookie(
            KNOWN_COOKIE,
            _signer().sign("yes"),
            max_age=settings.CSRF_COOKIE_AGE,
            secure=settings.SESSION_COOKIE_SECURE,
            httponly=True,
            samesite="Lax",
        )


def _filled_in(request: Request, route: dict[str, Any], form: dict[str, Any]) -> HttpResponse:
    """Return the action's page with the kept answers, and a notice that they were not sent."""
    typed = QueryDict(mutable=True)
    for name, values in form["typed"].items():
        typed.setlist(name, values)
    sentence = _("Your session had ended, so this was not sent.")
    if form["lost_files"]:
        sentence += " " + _("If you had chosen files, choose them again.")
    action = cast(FormAction[Any], ACTIONS[route["code"]])
    subject_id, token = route["subject_id"], typed.get("capability", "")
    files: Files = MultiValueDict()
    KeptFiles(request.access.person, action, subject_id).add_ticked(typed, files)
    sent = Submission(request.actor, action, subject_id, token, typed, files)
    return refused(request, sent, Stale(sentence))


def _is_cross_site(request: HttpRequest) -> bool:
    """Return whether the Origin header shows that another site sent the form."""
    own = (None, settings.WORKBENCH_URL, f"{request.scheme}://{request.get_host()}")
    return request.headers.get("Origin") not in own


def _is_known_browser(request: HttpRequest) -> bool:
    with suppress(BadSignature):
        return bool(_signer().unsign(request.COOKIES.get(KNOWN_COOKIE, "")))
    return False


def _signer() -> Signer:
    # Unlike the secret key, this one is the same after a restore on a new machine.
    return Signer(key=settings.JOURNAL_KEY, salt=KNOWN_COOKIE)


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
