from collections.abc import Sequence
from datetime import date
from typing import Any

from django.urls import reverse
from django.utils.translation import gettext
from django.utils.translation import gettext_lazy as _

from deliveries.notices import Notice
from reviews.agreements import rules
from reviews.agreements.actions import Answers, NotifyingAction, ReviewAction
from reviews.agreements.forms import NoteForm
from reviews.agreements.models import Review
from reviews.agreements.notices.wording import outcome_with_notices
from reviews.casework import effects, forms, queries, store
from reviews.casework.models import Findings
from reviews.casework.views import review_context
from reviews.codes import CAREGIVER_DIED, ReviewOutcome, ReviewState, Status
from workbench.authority.access import AccessContext
from workbench.authority.actions import ACTIONS, Action
from workbench.authority.capabilities import pin
from workbench.authority.clock import add_months
from workbench.authority.forms import Attempt, Outcome, file_digest
from workbench.authority.proofs import Proof
from workbench.authority.refusals import Conflict, Invalid, NotPermitted
from workbench.authority.roles import Level, Role
from workbench.authority.rules import authorize, grants_for
from workbench.authority.scope import Grant
from workbench.files.store import save_file
from workbench.ui import formats

MAX_MONTHS_AHEAD = 60  # A later due date is probably a mistyped year.


class FindingsAction(ReviewAction):
    """An action whose form is part of the review's page, so that it has no button there."""

    template = "casework/review.html"

    def is_listed(self, access: AccessContext, review: Review) -> bool:
        return False

    def context(self, access: AccessContext, review: Review) -> dict[str, Any]:
        return review_context(access, review)


class Submit(FindingsAction, NotifyingAction[Review]):
    code = "review.submit"
    label = _("Submit findings")
    done = _("Findings submitted")
    minimum_levels = {Role.CASEWORKER: Level.COUNTY, Role.SUPERVISOR: Level.COUNTY}
    form = forms.FindingsForm

    def check(self, access: AccessContext, review: Review, grant: Grant | None) -> None:
        owner = review.agreement.case.owner
        if grant and grant.role == Role.CASEWORKER and owner != access.person:
            raise NotPermitted(gettext("This case is assigned to %s.") % owner)
        super().check(access, review, grant)
        if review.awaits_approval:
            raise Conflict(_("Findings were already submitted and are waiting for approval."))

    def notices(self, access: AccessContext, review: Review, answers: Answers) -> list[Notice]:
        """Return the notices to preview. Only findings that need no approval send one now."""
        day = answers["completed_on"]
        findings = Findings(
            outcome=answers.get("outcome") or ReviewOutcome.CONTINUED,
            completed_on=day if isinstance(day, date) and day <= access.today else access.today,
        )
        if not store.needs_no_approval(review, findings, access.policy):
            return []
        return effects.predict(review, findings, access).notices

    def repeated(self, attempt: Attempt[Review]) -> Outcome | None:
        review, answers, last = attempt.subject, attempt.answers, attempt.subject.findings
        if not (
            last
            and "draft" not in answers
            and (review.awaits_approval or review.state == ReviewState.COMPLETED)
            and last.submitted_by == attempt.access.person
            and all(getattr(last, name) == answers[name] for name in forms.FINDINGS_FIELDS)
        ):
            return None
        stored = {(file.name, file.digest) for file in review.files}
        sent = {(file.name, file_digest(file)) for file in answers["attachments"]}
        same_files = sent <= stored if answers.get("keep_files") else sent == stored
        return _submitted(review) if same_files else None

    def run(self, proof: Proof, review: Review, answers: dict[str, Any]) -> Outcome:
        access = proof.access
        files = list(review.files) if answers.get("keep_files") else []
        files += [save_file(upload, proof=proof) for upload in answers["attachments"]]
        if "draft" in answers:
            store.save_draft(review, answers["draft"], files, proof=proof)
            return Outcome(gettext("A draft of %s is saved.") % review, review.get_absolute_url())
        caregiver = review.agreement.caregiver
        findings = Findings(
            review=review,
            submitted_by=access.person,
            submitted_at=access.now,
            deceased=caregiver if answers["whose_death"] in CAREGIVER_DIED else None,
            **{name: answers[name] for name in forms.FINDINGS_FIELDS},
        )
        effects.check(review, findings, access)
        if needs_approval := not store.needs_no_approval(review, findings, access.policy):
            effects.check_approvable(review, findings, access)
        store.submit(review, findings, files, proof=proof)
        notices = [] if needs_approval else store.complete(review, findings, proof=proof)
        return _submitted(review, notices)


class DecisionAction(FindingsAction):
    """An action on findings that await approval."""

    minimum_levels = {Role.SUPERVISOR: Level.COUNTY}

    def check(self, access: AccessContext, review: Review, grant: Grant | None) -> None:
        super().check(access, review, grant)
        if not review.awaits_approval:
            raise Conflict(_("No findings are waiting for approval."))

    def next_url(self, access: AccessContext, subject_id: int) -> str:
        following = queries.next_awaiting(access, after=subject_id)
        return (
            reverse("review", args=[following]) if following else f"{reverse('queue')}?tab=approval"
        )


class Approve(DecisionAction):
    code = "review.approve"
    label = _("Approve")
    next_label = _("Approve and next")
    done = _("Review approved")
    success_message = _("%s is approved.")
    form = forms.ApprovalForm
    notifies = True

    def check(self, access: AccessContext, review: Review, grant: Grant | None) -> None:
        super().check(access, review, grant)
        if review.findings and review.findings.submitted_by == access.person:
            raise NotPermitted(
                _("You submitted these findings, so someone else must approve them.")
            )

    def repeated(self, attempt: Attempt[Review]) -> Outcome | None:
        """Return the first result if this person has approved these findings with this note."""
        review = attempt.subject
        same = (
            review.completed_by_id == attempt.access.person.pk
            and review.verdict == attempt.answers["note"]
            and review.findings is not None
            and pin(review.findings) in attempt.pins
        )
        return outcome_with_notices(self.success_message % review, review, []) if same else None

    def run(self, proof: Proof, review: Review, answers: dict[str, Any]) -> Outcome:
        assert review.findings is not None
        on = answers.get("on")
        if why := effects.why_unapprovable(review, review.findings, proof.access):
            raise Conflict(why)
        notices = store.complete(
            review, review.findings, proof=proof, note=answers["note"], reinstating_on=on
        )
        return outcome_with_notices(self.success_message % review, review, notices)


class ApproveAndReinstate(Approve, NotifyingAction[Review]):
    """Approves and reinstates, with a proof for each so that each keeps its minimum level."""

    code = "review.approve_and_reinstate"
    label = _("Approve and reinstate")
    next_label = _("Approve, reinstate and next")
    form = forms.ReinstatingForm

    def check(self, access: AccessContext, review: Review, grant: Grant | None) -> None:
        authorize(access, ACTIONS[Approve.code], review)
        assert review.findings is not None
        if not effects.predict(review, review.findings, access).clears_suspension:
            raise Conflict(_("These findings do not end a suspension for an overdue review."))
        grants = grants_for(access, "agreement.reinstate_after_review")
        if not any(each.covers(review.place.office_id) for each in grants):
            raise NotPermitted(
                _("You can approve these findings, but you cannot reinstate the agreement.")
            )

    def context(self, access: AccessContext, review: Review) -> dict[str, Any]:
        return review_context(access, review, reinstating=True)

    def notices(self, access: AccessContext, review: Review, answers: Answers) -> list[Notice]:
        assert review.findings is not None
        return effects.predict(review, review.findings, access, answers["on"]).notices

    def repeated(self, attempt: Attempt[Review]) -> Outcome | None:
        agreement = attempt.subject.agreement
        same = (agreement.status, agreement.status_since) == (Status.ACTIVE, attempt.answers["on"])
        return super().repeated(attempt) if same else None

    def run(self, proof: Proof, review: Review, answers: dict[str, Any]) -> Outcome:
        earliest = review.agreement.status_since
        rules.check_day(answers["on"], earliest=earliest, access=proof.access, field="on")
        return super().run(proof.transaction.prove(review, code=Approve.code), review, answers)


class Return(DecisionAction):
    code = "review.return"
    label = _("Return findings")
    next_label = _("Return and next")
    done = _("Findings returned")
    success_message = _("%s is returned.")
    form = forms.ReturnForm

    def change(self, proof: Proof, review: Review, answers: Answers) -> None:
        store.return_findings(review, proof=proof, reason=answers["reason"])


class Withdraw(DecisionAction):
    code = "review.withdraw"
    label = _("Withdraw the findings")
    done = _("Findings withdrawn")
    success_message = _("The findings of %s are withdrawn.")
    explanation = _("Your answers and files are kept, so you can change them and submit again.")
    minimum_levels = Submit.minimum_levels
    form = NoteForm

    def check(self, access: AccessContext, review: Review, grant: Grant | None) -> None:
        super().check(access, review, grant)
        if review.findings and review.findings.submitted_by != access.person:
            raise NotPermitted(_("Only the person who submitted findings can withdraw them."))

    def change(self, proof: Proof, review: Review, answers: Answers) -> None:
        store.withdraw(review, proof=proof, note=answers["note"])


class RescheduleOutside(Action[Review]):
    """The further authority that `Reschedule` needs for a date outside the review's window."""

    code = "review.reschedule_outside"
    done = _("Review rescheduled outside the usual dates")
    subject = Review
    minimum_levels = {Role.SUPERVISOR: Level.REGIONAL}


class Reschedule(ReviewAction):
    code = "review.reschedule"
    label = _("Reschedule")
    done = _("Review rescheduled")
    minimum_levels = {Role.SUPERVISOR: Level.COUNTY}
    form = forms.RescheduleForm
    menu_position = 10

    def check(self, access: AccessContext, review: Review, grant: Grant | None) -> None:
        super().check(access, review, grant)
        if review.awaits_approval:
            raise Conflict(_("Findings are waiting for approval. Approve or return them first."))

    def repeated(self, attempt: Attempt[Review]) -> Outcome | None:
        review = attempt.subject
        if review.state == ReviewState.SUPERSEDED:
            message = (
                gettext("%s was already rescheduled or closed, so nothing has changed.") % review
            )
            return Outcome(message, review.agreement.get_absolute_url())
        if review.is_open and review.due_on == attempt.answers["due_on"]:
            return _rescheduled(review, attempt.access)
        return None

    def run(self, proof: Proof, review: Review, answers: dict[str, Any]) -> Outcome:
        access, due_on = proof.access, answers["due_on"]
        if not review.agreement.start_date <= due_on <= add_months(access.today, MAX_MONTHS_AHEAD):
            sentence = _("Enter a date between the agreement's start and five years from now.")
            raise Invalid(sentence, field="due_on")
        if not access.today <= due_on <= queries.window_ends(review, access):
            try:
                proof = proof.transaction.prove(review, code=RescheduleOutside.code)
            except NotPermitted as why:
                window = forms.window_in_words(review, access)
                outside = gettext("You chose a date outside that range.")
                raise NotPermitted(f"{window} {outside} {why}") from why
        moved = store.reschedule(review, due_on, proof=proof, note=answers["note"])
        return _rescheduled(moved, access)


def _rescheduled(review: Review, access: AccessContext) -> Outcome:
    names = {"review": review, "day": formats.day(review.due_on, access.policy)}
    return Outcome(gettext("%(review)s is due on %(day)s.") % names, review.get_absolute_url())


def _submitted(review: Review, notices: Sequence[Notice] = ()) -> Outcome:
    message = (
        gettext("%s is waiting for approval.") if review.is_open else gettext("%s is complete.")
    )
    return outcome_with_notices(message % review, review, notices)
