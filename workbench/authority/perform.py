"""Carries out a submitted form, from checking its capability to the commit."""

from contextlib import suppress
from dataclasses import dataclass
from datetime import timedelta
from typing import Any

from django.core.files.uploadedfile import UploadedFile
from django.db import transaction
from django.utils import timezone
from django.utils.datastructures import MultiValueDict
from django.utils.translation import gettext_lazy as _

from workbench.authority import bulk, capabilities, rules
from workbench.authority.access import AccessContext
from workbench.authority.actions import Action
from workbench.authority.actors import Actor, ActorKind
from workbench.authority.forms import Attempt, BulkAction, FormAction, Outcome
from workbench.authority.models import Capability, Subject
from workbench.authority.refusals import AlreadyUsed, Invalid, NotFound, Refusal, TryLater
from workbench.authority.transaction import authority
from workbench.journal.models import REFUSED, Entry

MOST_REFUSALS_AN_HOUR = 30


@dataclass(frozen=True)
class Submission:
    actor: Actor
    action: FormAction[Any]
    subject_id: int
    token: str
    data: Any
    files: "MultiValueDict[str, UploadedFile] | None" = None


@dataclass(frozen=True)
class Checked:
    capability: Capability
    content: str
    attempt: Attempt[Any]


def perform(sent: Submission) -> Outcome:
    """Carry the action out, answer with its first result, or raise the refusal."""
    try:
        return _perform(sent)
    except (Invalid, TryLater):
        raise
    except Refusal as refusal:
        _record_refusal(sent, refusal)
        raise


def load_subject(access: AccessContext, action: FormAction[Any], subject_id: int) -> Subject | None:
    if action.subject:
        return action.subject.load(access, subject_id)
    if subject_id != capabilities.AGENCY:
        raise NotFound
    return None


def _perform(sent: Submission) -> Outcome:
    action = sent.action
    if action.exclusive:
        # Its lock stops every writer, so a request that is bound to fail does not get to take it.
        with transaction.atomic():
            if isinstance(first := _check(sent, AccessContext.of(sent.actor)), Outcome):
                return first
    with authority(action.code, actor=sent.actor) as current:
        if action.subject:
            action.lock(sent.subject_id)
        elif isinstance(action, BulkAction):
            action.model.lock(capabilities.selected_ids(sent.token, actor=sent.actor))
        if isinstance(checked := _check(sent, current.access), Outcome):
            return checked
        current.journal.capability = checked.capability.pk
        subject, answers = checked.attempt.subject, checked.attempt.answers
        if isinstance(action, BulkAction):
            outcome = bulk.run(current, action, checked.capability, answers)
        else:
            outcome = action.run(current.prove(subject), subject, answers)
        message = " ".join([outcome.message, *sorted(map(str, current.remarks))])
        outcome = outcome._replace(message=message)
        capabilities.spend(checked.capability, content=checked.content, outcome=outcome)
    return outcome


def _check(sent: Submission, access: AccessContext) -> Outcome | Checked:
    """Check a submission, or return its first result if it is a replay.

    The order matters: access comes before any answer, and replays before the pause and the pins.
    """
    action = sent.action
    capability = capabilities.take(
        sent.token, actor=sent.actor, action=action, subject_id=sent.subject_id
    )
    subject = load_subject(access, action, sent.subject_id)
    form = action.form(sent.data, sent.files, access=access, subject=subject)
    content = form.content()
    if capability.outcome:
        if capability.content != content:
            raise AlreadyUsed
        return Outcome(*capability.outcome)
    valid = form.is_valid()
    attempt = Attempt(access, subject, form.cleaned_data, capability.pins)
    if valid and (first := action.repeated(attempt)):
        return first
    rules.require_open(access, action)
    capabilities.require_fresh(capability, access, action, subject)
    rules.authorize(access, action, subject)
    if not valid:
        raise Invalid
    return Checked(capability, content, attempt)


class RecordRefusal(Action[None]):
    code = REFUSED
    done = _("Action refused")
    open_to = (ActorKind.PERSON,)


def _record_refusal(sent: Submission, refusal: Refusal) -> None:
    """Journal a refusal after the rollback, up to a limit, so that nobody floods the journal."""
    lately = Entry.objects.filter(
        actor=sent.actor.person, action=REFUSED, at__gt=timezone.now() - timedelta(hours=1)
    )
    if lately.count() >= MOST_REFUSALS_AN_HOUR:
        return
    with suppress(TryLater), authority(REFUSED, actor=sent.actor) as current:
        subject = None
        with suppress(NotFound):
            subject = load_subject(current.access, sent.action, sent.subject_id)
        current.prove().record(
            subject, after={"attempted": sent.action.code, "refusal": refusal.code}
        )
