"""What was typed into a form whose session had ended. It is given back, and never carried out."""

from contextlib import suppress
from typing import Any

from django.conf import settings
from django.http import HttpRequest, HttpResponse, QueryDict
from django.shortcuts import redirect
from django.utils.translation import gettext as _

from workbench.authority.actions import ACTIONS, FormAction
from workbench.authority.middleware import Request
from workbench.authority.models import Capability
from workbench.authority.perform import Submission
from workbench.authority.refusals import Stale
from workbench.authority.tokens import digest
from workbench.authority.views import refused
from workbench.pages import errors

KEY = "unsent"
MOST_FORMS = 5


def keep(request: Request) -> Capability | None:
    """Only a form that was opened in an earlier session, so that a stranger can store nothing."""
    route = request.resolver_match
    # A live preview is not a sent form: its page stays open, with the typing in it.
    if not route or route.kwargs.keys() != {"code", "subject_id"} or request.htmx:
        return None
    # A browser sends this cookie only with forms from our own pages.
    if settings.CSRF_COOKIE_NAME not in request.COOKIES:
        return None
    action = ACTIONS.get(route.kwargs["code"])
    if request.method != "POST" or not isinstance(action, FormAction):
        return None
    with suppress(AttributeError):  # The CSRF check may have read the body already.
        request.upload_handlers = []  # Files are read past, and not spooled.
    token = request.POST.get("capability", "")
    opened = Capability.objects.filter(
        token=digest(token), action=action.code, subject_id=route.kwargs["subject_id"]
    ).exclude(session=digest(request.session.session_key or ""))
    if capability := opened.filter(outcome__isnull=True).first():
        typed = {
            name: request.POST.getlist(name)
            for name in request.POST
            if getattr(_widget(action, name), "input_type", "") != "password"
        }
        form = {
            "person": capability.person_id,
            "typed": typed,
            "had_files": _may_have_files(request),
        }
        earlier = list(request.session.get(KEY, {}).items())[1 - MOST_FORMS :]
        request.session[KEY] = {**dict(earlier), request.path: form}
    return capability


def give_back(request: Request, route: dict[str, Any]) -> HttpResponse | None:
    """The form as it stands now, with their answers, the first time that its owner opens it."""
    kept = request.session.get(KEY, {})
    if request.method != "GET" or request.htmx or request.path not in kept:
        return None
    form = kept.pop(request.path)
    request.session.modified = True
    action = ACTIONS.get(route["code"])
    if form["person"] != request.standing.person.pk or not isinstance(action, FormAction):
        return None
    typed = QueryDict(mutable=True)
    for name, values in form["typed"].items():
        typed.setlist(name, values)
    sentence = _("Your session had ended, so this was not sent.")
    if form["had_files"]:
        sentence += " " + _("If you had chosen files, choose them again.")
    sent = Submission(
        request.actor, action, route["subject_id"], typed.get("capability", ""), typed
    )
    return refused(request, sent, Stale(sentence))


def csrf_failure(request: Request, reason: str = "") -> HttpResponse:
    """Signing in again in another tab also ends the CSRF token of a form that was left open."""
    return redirect(request.path) if keep(request) else errors.csrf_failure(request, reason)


def _widget(action: FormAction[Any], name: str) -> Any:
    return getattr(action.form.base_fields.get(name), "widget", None)


def _may_have_files(request: HttpRequest) -> bool:
    return request.content_type == "multipart/form-data"
