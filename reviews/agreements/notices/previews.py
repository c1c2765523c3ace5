"""Showing a form's notices before they go. The preview and the action word them with one call."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any, ClassVar, TypeVar

from django.http import HttpResponse, QueryDict
from django.shortcuts import render
from django.utils.translation import gettext as _

from deliveries.codes import Obstacle
from deliveries.notices import Notice
from workbench.authority.access import AccessContext
from workbench.authority.actions import ACTIONS, FormAction
from workbench.authority.models import Subject
from workbench.authority.perform import load_subject
from workbench.authority.refusals import NotFound, NotPermitted
from workbench.ui.kept_files import KeptFiles
from workbench.ui.offers import Offer, offer
from workbench.ui.requests import Request
from workbench.ui.views import do

S = TypeVar("S", bound=Subject)
Answers = Mapping[str, Any]

# Stands in a previewed notice for an answer that is missing or at fault.
BLANK = "…"


class Notifying(FormAction[S]):
    notifies = True
    # Whether its answers can change the wording.
    has_preview: ClassVar[bool] = True

    def notices(self, access: AccessContext, subject: S, answers: Answers) -> list[Notice]:
        """What these answers would send, worded before anything changes."""
        return []


def foreseen(offered: Offer) -> list[Notice]:
    form, action = offered.form, offered.action
    if form is None or offered.refusal or not isinstance(action, Notifying):
        return []
    given = form.initial
    if form.is_bound:
        form.is_valid()
        given = form.cleaned_data
    return action.notices(offered.access, offered.subject, defaultdict(lambda: BLANK, given))


def fate_of(notices: Sequence[Notice]) -> str:
    for notice in notices:
        if obstacle := notice.recipient.route.obstacle:
            words = {"name": notice.recipient, "why": Obstacle(obstacle).label}
            return _("The notice to %(name)s cannot be sent: %(why)s.") % words
    if len(notices) > 1:
        return _("Its notices are prepared.")
    return _("Its notice is prepared.") if notices else ""


def preview(request: Request, code: str, subject_id: int) -> HttpResponse:
    """The form again, as typed. It writes nothing, and the form's own capability still serves."""
    action, access = ACTIONS.get(code), request.access
    if not isinstance(action, Notifying):
        raise NotFound
    if request.method != "POST":
        return do(request, code, subject_id)
    subject = load_subject(access, action, subject_id)
    offered = offer(access, code, subject)
    if isinstance(offered.refusal, NotPermitted):
        raise offered.refusal
    data: QueryDict = request.POST
    if not request.htmx:  # The whole page is drawn again, with its file inputs empty.
        kept = KeptFiles(access.person, action, subject_id)
        kept.add_ticked(data, request.FILES)
        data = kept.keep(data, request.FILES)
    offered = replace(
        offered,
        form=action.form(data, access=access, subject=subject),
        token=request.POST.get("capability", ""),
    )
    context = {"offer": offered, "subject": subject}
    if request.htmx:
        return render(request, "agreements/preview.html", context)
    return render(request, action.template, action.context(access, subject) | context)
