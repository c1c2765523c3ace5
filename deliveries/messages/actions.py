from collections.abc import Iterable
from typing import Any

from django.db.models import Q
from django.utils.translation import gettext, pgettext_lazy
from django.utils.translation import gettext_lazy as _

from deliveries.codes import MESSAGE_KIND
from deliveries.kinds import declare
from deliveries.ledger.queries import LATE_RECEIPT, NOT_SENT, found
from deliveries.ledger.recipient_changes import describe_in_flight
from deliveries.messages import forms, queries, store
from deliveries.messages.models import TO_CAREGIVER, Message, MessageState, RevisionKind
from deliveries.recipients.models import DIED, Tie
from deliveries.recipients.queries import death_changes
from workbench.authority.access import AccessContext
from workbench.authority.capabilities import pin
from workbench.authority.forms import Attempt, FormAction, Outcome
from workbench.authority.models import Subject
from workbench.authority.proofs import Proof
from workbench.authority.refusals import Conflict, Invalid, NotPermitted
from workbench.authority.roles import Level, Role
from workbench.authority.scope import Grant
from workbench.people.forms import ReasonForm
from workbench.ui import formats

declare(MESSAGE_KIND, _("Message"), recheck=queries.withdrawn)

STAFF = {Role.CASEWORKER: Level.COUNTY, Role.SUPERVISOR: Level.COUNTY}
NOTE_TOO_LONG = _("A standing note has at most %d characters.")


class Write(FormAction[Tie]):
    code = "message.write"
    label = _("Write a message")
    done = _("Message written")
    explanation = _(
        "Nothing is sent until a supervisor approves it. You cannot approve your own message."
    )
    subject = Tie
    minimum_levels = STAFF
    form = forms.TextForm
    template = "messages/write.html"

    def check(self, access: AccessContext, tie: Tie, grant: Grant | None) -> None:
        _require_theirs(access, tie, grant)
        _require_caregiver(tie)

    def pinned_records(self, tie: Tie) -> Iterable[Subject]:
        return tie.case, tie.recipient

    def run(self, proof: Proof, tie: Tie, answers: dict[str, Any]) -> Outcome:
        message = store.write(tie, answers["subject_line"], answers["body"], proof=proof)
        return _outcome(message, gettext("“%s” awaits approval."))


class MessageAction(FormAction[Message]):
    subject = Message
    minimum_levels = STAFF
    template = "messages/action.html"

    def check(self, access: AccessContext, message: Message, grant: Grant | None) -> None:
        _require_theirs(access, message, grant)

    def pinned_records(self, message: Message) -> Iterable[Subject]:
        return message.case, message.recipient, message, message.newest


class Edit(MessageAction):
    code = "message.edit"
    label = _("Edit")
    done = _("Message edited")
    explanation = _(
        "After an edit, the message needs approval again. A copy that is waiting to go is stopped."
    )
    form = forms.TextForm
    template = "messages/write.html"
    notifies = True

    def run(self, proof: Proof, message: Message, answers: dict[str, Any]) -> Outcome:
        words = answers["subject_line"], answers["body"]
        if words == (message.newest.subject, message.newest.body):
            raise Invalid(_("Nothing was changed."), field="body")
        if len(answers["body"]) > queries.MAX_NOTE_LENGTH and message.is_note:
            raise Invalid(NOTE_TOO_LONG % queries.MAX_NOTE_LENGTH, field="body")
        store.edit(message, *words, proof=proof)
        return _outcome_of_revision(message, gettext("“%s” is edited."))


class Hold(MessageAction):
    code = "message.hold"
    label = pgettext_lazy("message", "Hold")
    done = _("Message held")
    explanation = _(
        "A held message is not sent, and is not added to notices as a standing note. A copy that "
        "is waiting to go is stopped. It will need approval again."
    )
    form = ReasonForm
    notifies = True

    def check(self, access: AccessContext, message: Message, grant: Grant | None) -> None:
        super().check(access, message, grant)
        if message.state == MessageState.HELD:
            raise Conflict(_("This message is already held."))

    def run(self, proof: Proof, message: Message, answers: dict[str, Any]) -> Outcome:
        store.set_held(message, True, proof=proof, reason=answers["reason"])
        return _outcome_of_revision(message, gettext("“%s” is held."))


class Release(MessageAction):
    code = "message.release"
    label = pgettext_lazy("message", "Release")
    done = _("Message released")
    explanation = _("Once released, it will await approval again.")
    form = ReasonForm
    notifies = True

    def check(self, access: AccessContext, message: Message, grant: Grant | None) -> None:
        super().check(access, message, grant)
        _require_no_safety_hold(message)
        if message.state != MessageState.HELD:
            raise Conflict(_("This message is not held."))
        holder = message.revisions.filter(step=RevisionKind.HOLD).latest("number").made_by
        if grant and grant.role == Role.CASEWORKER and holder != access.person:
            raise NotPermitted(gettext("Only %s or a supervisor can release it.") % holder)

    def run(self, proof: Proof, message: Message, answers: dict[str, Any]) -> Outcome:
        store.set_held(message, False, proof=proof, reason=answers["reason"])
        return _outcome(message, gettext("“%s” is released, and awaits approval."))


class Approve(MessageAction):
    code = "message.approve"
    label = _("Approve only")
    done = _("Message approved")
    explanation = _("It can then be sent, or made the standing note. Nothing is sent now.")
    minimum_levels = {Role.SUPERVISOR: Level.COUNTY}

    def check(self, access: AccessContext, message: Message, grant: Grant | None) -> None:
        _require_caregiver(message)
        _require_no_safety_hold(message)
        if message.state == MessageState.HELD:
            raise Conflict(_("This message is held. It must be released first."))
        if message.is_approved:
            raise Conflict(gettext("%s has already approved this version.") % message.approved_by)
        if message.newest.author == access.person:
            raise NotPermitted(_("You wrote this text, so someone else must approve it."))

    def repeated(self, attempt: Attempt[Message]) -> Outcome | None:
        message = attempt.subject
        same = message.approved_by == attempt.access.person and _saw_newest(attempt)
        return _outcome(message, gettext("“%s” is approved.")) if same else None

    def run(self, proof: Proof, message: Message, answers: dict[str, Any]) -> Outcome:
        store.approve(message, proof=proof)
        if message.is_note:
            sentence = gettext("“%s” is approved, and is now the standing note's text.")
            return _outcome(message, sentence)
        return _outcome(message, gettext("“%s” is approved."))


class Send(MessageAction):
    code = "message.send"
    label = _("Send")
    done = _("Message queued for sending")
    notifies = True

    def check(self, access: AccessContext, message: Message, grant: Grant | None) -> None:
        super().check(access, message, grant)
        if message.state == MessageState.ISSUED:
            if not _may_have_gone(message):
                raise Conflict(
                    _("It did not reach them. A supervisor can open its notice and send it again.")
                )
            raise Conflict(_("This version was already sent, and will not be sent again."))
        _require_caregiver(message)
        _require_approved(message)
        _require_sendable(message)
        _require_same_addressee(message)

    def repeated(self, attempt: Attempt[Message]) -> Outcome | None:
        return _already_sent(attempt)

    def run(self, proof: Proof, message: Message, answers: dict[str, Any]) -> Outcome:
        store.send(message, proof=proof)
        return _outcome(message, gettext("“%s” will be sent."))


class ApproveAndSend(Approve):
    code = "message.approve_and_send"
    label = _("Approve and send")
    done = _("Message approved and queued for sending")
    explanation = _("It goes once, exactly as shown.")

    def check(self, access: AccessContext, message: Message, grant: Grant | None) -> None:
        super().check(access, message, grant)
        _require_sendable(message)

    def repeated(self, attempt: Attempt[Message]) -> Outcome | None:
        return _already_sent(attempt)

    def run(self, proof: Proof, message: Message, answers: dict[str, Any]) -> Outcome:
        store.approve(message, proof=proof.transaction.prove(message, code="message.approve"))
        store.send(message, proof=proof.transaction.prove(message, code="message.send"))
        return _outcome(message, gettext("“%s” is approved, and will be sent."))


class Activate(MessageAction):
    code = "message.activate"
    label = _("Make it the standing note")
    done = _("Standing note set")
    explanation = _(
        "A standing note is added to the end of every reminder and warning to this person. This "
        "text replaces any earlier note. Its subject is left out."
    )
    form = forms.ActivateForm

    def check(self, access: AccessContext, message: Message, grant: Grant | None) -> None:
        super().check(access, message, grant)
        _require_caregiver(message)
        _require_no_safety_hold(message)
        _require_approved(message)
        if len(message.newest.body) > queries.MAX_NOTE_LENGTH:
            raise Conflict(NOTE_TOO_LONG % queries.MAX_NOTE_LENGTH)
        in_force = queries.notes_in_force(access, message.recipient)
        if message in [note.message for note in in_force]:
            raise Conflict(_("This message is already the standing note."))

    def run(self, proof: Proof, message: Message, answers: dict[str, Any]) -> Outcome:
        store.activate(message, answers["starts_on"], proof=proof)
        sentence = gettext("“%(subject)s” is the standing note from %(day)s.") % {
            "subject": message.newest,
            "day": formats.day(answers["starts_on"], proof.access.policy),
        }
        return Outcome(sentence, message.get_absolute_url())


class RollBack(MessageAction):
    code = "message.roll_back"
    label = _("Remove the standing note")
    done = _("Standing note removed")
    explanation = _("Notices will carry the note that this one replaced, if there was one.")
    form = ReasonForm
    template = "messages/roll_back.html"

    def check(self, access: AccessContext, message: Message, grant: Grant | None) -> None:
        super().check(access, message, grant)
        if not message.is_note:
            raise Conflict(_("This message is not a standing note."))

    def context(self, access: AccessContext, message: Message) -> dict[str, Any]:
        return {"note": queries.note_of(message)}

    def run(self, proof: Proof, message: Message, answers: dict[str, Any]) -> Outcome:
        store.roll_back(message, proof=proof, reason=answers["reason"])
        return _outcome(message, gettext("The standing note “%s” is removed."))


def _saw_newest(attempt: Attempt[Message]) -> bool:
    return pin(attempt.subject.newest) in attempt.pins


def _already_sent(attempt: Attempt[Message]) -> Outcome | None:
    if attempt.subject.state == MessageState.ISSUED and _saw_newest(attempt):
        return _outcome(attempt.subject, gettext("“%s” was already sent. Nothing more is sent."))
    return None


def _outcome(message: Message, sentence: str) -> Outcome:
    return Outcome(sentence % message.newest, message.get_absolute_url())


def _outcome_of_revision(message: Message, sentence: str) -> Outcome:
    too_late = describe_in_flight(list(queries.rows_of(message)))
    return Outcome(" ".join([sentence % message.newest, *too_late]), message.get_absolute_url())


def _require_theirs(access: AccessContext, about: Tie | Message, grant: Grant | None) -> None:
    owners = (about.case.owner, about.recipient.owner)
    if grant and grant.role == Role.CASEWORKER and access.person not in owners:
        raise NotPermitted(gettext("This case is assigned to %s.") % about.case.owner)


def _require_caregiver(about: Tie | Message) -> None:
    if not Tie.objects.filter(TO_CAREGIVER, case=about.case, recipient=about.recipient).exists():
        words = {"name": about.recipient, "case": about.case}
        raise Conflict(gettext("%(name)s is no longer the caregiver in %(case)s.") % words)


def _require_no_safety_hold(message: Message) -> None:
    if message.recipient.safety_hold:
        raise Conflict(
            gettext("The recipient is on a safety hold. It can be cleared only on their page.")
        )


def _require_approved(message: Message) -> None:
    if not message.is_approved:
        raise Conflict(gettext("The newest version has not been approved."))


def _require_same_addressee(message: Message) -> None:
    """Refuse text that was approved for a person and would go to their estate, or the reverse."""
    recipient = message.recipient
    since = [entry for entry in death_changes(recipient) if entry.at > message.changed_at]
    if since and (since[0].facts["before"]["death"] in DIED) != recipient.has_died:
        if recipient.has_died:
            why = gettext("It was approved before their death was recorded.")
        else:
            why = gettext("It was approved for their estate, but they are alive.")
        raise Conflict(f"{why} {gettext('Edit it, and have it approved again.')}")


def _require_sendable(message: Message) -> None:
    route, text = message.recipient.route, message.newest
    if why := route.problem or forms.too_long(route.channel, text.subject, text.body):
        raise Conflict(why)
    if _may_have_gone(message):
        raise Conflict(gettext("This text was already sent, as an earlier version."))


def _may_have_gone(message: Message) -> bool:
    """Return whether a copy of its newest text is on its way, or may have arrived."""
    not_known_lost = ~Q(state__in=NOT_SENT) & ~found(arrived=False)
    return queries.copies_of(message).filter(not_known_lost | LATE_RECEIPT).exists()
