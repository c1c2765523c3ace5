"""Previews of the notices that a form will send."""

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
from workbench.authority.actions import ACTIONS, FormAction, Outcome
from workbench.authority.models import Subject
from workbench.authority.perform import load_subject
from workbench.authority.refusals import NotFound, NotPermitted
from workbench.ui.kept_files import KeptFiles
from workbench.ui.offers import Offer, offer
from workbench.ui.requests import Request
from workbench.ui.views import do

S = TypeVar("S", bound=Subject)
Answers = Mapping[str, Any]

# A preview shows this in place of an answer that is missing or invalid.
BLANK = "…"


class NotifyingAction(FormAction[S]):
    """An action that sends notices. Its preview and its run get them from the same method."""

    notifies = True
    # Whether the form's page shows a preview that follows the answers.
    has_preview: ClassVar[bool] = True

    def notices(self, access: AccessContext, subject: S, answers: Answers) -> list[Notice]:
        """Return the notices that these answers would send. Call it before making the change."""
        return []


def previewed_notices(offered: Offer) -> list[Notice]:
    """Return the notices for an offer's form, using the answers given so far."""
    form, action = offered.form, offered.action
    if form is None or offered.refusal or not isinstance(action, NotifyingAction):
        return []
    answers = form.initial
    if form.is_bound:
        form.is_valid()
        answers = form.cleaned_data
    return action.notices(offered.access, offered.subject, defaultdict(lambda: BLANK, answers))


def outcome_with_notices(message: str, subject: Subject, notices: Sequence[Notice]) -> Outcome:
    """Return an outcome that adds to the message whether these notices can be sent."""
    sending = _("Its notices are prepared.") if len(notices) > 1 else _("Its notice is prepared.")
    for notice in notices:
        if obstacle := notice.recipient.route.obstacle:
            names = {"name": notice.recipient, "why": Obstacle(obstacle).label}
            sending = _("The notice to %(name)s cannot be sent: %(why)s.") % names
            break
    return Outcome(f"{message} {sending}" if notices else message, subject.get_absolute_url())


def preview(request: Request, code: str, subject_id: int) -> HttpResponse:
    """Render the preview for the answers so far. It leaves the form's capability unused."""
    action, access = ACTIONS.get(code), request.access
    if not isinstance(action, NotifyingAction):
        raise NotFound
    if request.method != "POST":
        return do(request, code, subject_id)
    subject = load_subject(access, action, subject_id)
    offered = offer(access, code, subject)
    if isinstance(offered.refusal, NotPermitted):
        raise offered.refusal
    data: QueryDict = request.POST
    if not request.htmx:  # Rendering the whole page again empties its file inputs.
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
