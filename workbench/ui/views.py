"""The one view that serves and receives every action's form."""

from dataclasses import replace
from typing import Any, Protocol, runtime_checkable

from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.utils.http import url_has_allowed_host_and_scheme, urlencode
from django.utils.translation import gettext as _
from django.views.decorators.http import require_http_methods

from workbench.authority import capabilities
from workbench.authority.access import AccessContext
from workbench.authority.actions import ACTIONS
from workbench.authority.bulk import MOST_ROWS, visible_rows
from workbench.authority.forms import BulkAction, FormAction, Outcome, without_secrets
from workbench.authority.models import Capability
from workbench.authority.perform import Submission, load_subject, perform
from workbench.authority.refusals import (
    Invalid,
    NoCapability,
    NotFound,
    NotPermitted,
    Refusal,
    TryLater,
)
from workbench.ui import merging
from workbench.ui.kept_files import KeptFiles
from workbench.ui.offers import Offer, offer
from workbench.ui.requests import Request, refusal_page, with_status


@runtime_checkable
class Screened(Protocol):
    """An action that looks at the request itself, such as to limit guesses at a password."""

    def screen(self, request: Request) -> None:
        """Refuse a POST before its transaction, whose rollback would undo anything counted."""


@require_http_methods(["GET", "HEAD", "POST"])
def do(request: Request, code: str, subject_id: int) -> HttpResponse:
    action = ACTIONS.get(code)
    if not isinstance(action, FormAction):
        raise NotFound
    if request.method != "POST":
        subject = load_subject(request.access, action, subject_id)
        offered = offer(request.access, code, subject).on_rows(_ids(request.GET.getlist("ids")))
        if isinstance(offered.refusal, NotPermitted):
            return with_status(_page(request, offered), offered.refusal)
        return _page(request, offered.opened())

    token = request.POST.get("capability", "")
    sent = Submission(request.actor, action, subject_id, token, request.POST, request.FILES)
    kept = KeptFiles(request.access.person, action, subject_id)
    kept.add_ticked(request.POST, request.FILES)
    try:
        if isinstance(action, Screened):
            action.screen(request)
        outcome = perform(sent)
    except Refusal as refusal:
        return refused(request, sent, refusal)
    kept.forget()
    messages.success(request, outcome.message)
    if action.next_label and "onward" in request.POST:
        return redirect(action.next_url(request.access, subject_id))
    if isinstance(action, BulkAction) and (back := _list_url(request)):
        return redirect(f"{outcome.url}?{urlencode({'back': back})}")
    return redirect(outcome.url)


def bulk_report(request: Request, pk: int) -> HttpResponse:
    """Show what one of their own bulk actions did, row by row."""
    access = request.access
    spent = get_object_or_404(Capability, pk=pk, person=access.person, outcome__isnull=False)
    action = ACTIONS[spent.action]
    if not isinstance(action, BulkAction) or spent.outcome is None:
        raise NotFound
    left = dict(Outcome(*spent.outcome).rows)
    rows = [(row, left[row.pk]) for row in visible_rows(access, action, list(left))]
    rows.sort(key=lambda reported: not reported[1])  # What was left still needs someone.
    context = {"action": action, "rows": rows, "back": _list_url(request)}
    return render(request, "actions/bulk_report.html", context)


def _list_url(request: Request) -> str:
    """Return the URL of the list in which a bulk action's rows were ticked."""
    back = (request.POST or request.GET).get("back", "")
    return back if url_has_allowed_host_and_scheme(back, allowed_hosts=None) else ""


def _ids(given: list[str]) -> list[int]:
    ids = {int(pk) for pk in given if pk.isdecimal() and len(pk) < 19}
    if len(ids) > MOST_ROWS:
        raise Invalid(_("Choose at most %d rows at a time.") % MOST_ROWS)
    return list(ids)


def refused(request: Request, sent: Submission, refusal: Refusal) -> HttpResponse:
    """Show the record as it is now, with why nothing was done and what they typed."""
    if isinstance(refusal, NoCapability):
        return refusal_page(request, refusal, typed=_typed(sent))
    access = request.access = AccessContext.of(request.actor)
    try:
        subject = load_subject(access, sent.action, sent.subject_id)
    except NotFound as hidden:
        return refusal_page(request, hidden, typed=_typed(sent))

    action, data = sent.action, sent.data
    capability = capabilities.find(sent.token, actor=sent.actor)
    # A restore deletes capabilities, so a bulk form also lists the rows to show again.
    ticked = list(capability.selection) if capability else data.get("listed_rows", "").split()
    offered = offer(access, action.code, subject).on_rows(_ids(ticked))
    # Its pins still say what they saw, so the same capability serves for another try.
    is_same_form = isinstance(refusal, Invalid | TryLater) or isinstance(offered.refusal, TryLater)
    if sent.files and (is_same_form or not offered.refusal):
        data = KeptFiles(access.person, action, sent.subject_id).keep(data, sent.files)
    form = action.form(data, sent.files, access=access, subject=subject)
    if is_same_form:
        offered = replace(offered.showing(form), token=sent.token)
    else:
        if capability and not offered.refusal:
            merging.catch_up(form, capability, action)
        offered = offered.opened(form)
    if isinstance(refusal, Invalid) and form.is_valid():
        form.add_error(refusal.field if refusal.field in form.fields else None, str(refusal))
    return with_status(_page(request, offered, refusal=refusal, typed=_typed(sent)), refusal)


def _page(request: Request, offered: Offer, **extra: Any) -> HttpResponse:
    action, access, subject = offered.action, offered.access, offered.subject
    # An action on the whole agency has no record whose visibility would guard its context.
    hidden = subject is None and isinstance(offered.refusal, NotPermitted)
    context = {} if hidden else action.context(access, subject)
    template = FormAction.template if hidden else action.template
    if isinstance(action, BulkAction):
        extra["back"] = _list_url(request)
    return render(request, template, {**context, "offer": offered, "subject": subject, **extra})


def _typed(sent: Submission) -> list[tuple[Any, str]]:
    fields = sent.action.form.base_fields.items()
    typed = ((f.label, without_secrets(f, sent.data.get(name, ""))) for name, f in fields)
    return [(label, text) for label, text in typed if label and text]
