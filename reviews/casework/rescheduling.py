"""Moving a review's due date, which supersedes its slot with a new one."""

from datetime import date, timedelta
from typing import Any

from django.utils.translation import gettext
from django.utils.translation import gettext_lazy as _

from reviews.agreements import rules
from reviews.agreements.base import NotedForm
from reviews.casework import cycles, queries, store
from reviews.casework.actions import ReviewAction
from reviews.casework.models import Review
from reviews.codes import ReviewState
from reviews.policy import Reviews
from workbench.authority.access import AccessContext, Grant
from workbench.authority.actions import Action, Attempt, Outcome
from workbench.authority.clock import add_months
from workbench.authority.proofs import Proof
from workbench.authority.refusals import Conflict, Invalid, NotPermitted
from workbench.authority.roles import Level, Role
from workbench.forms.fields import DayField
from workbench.ui import formats

MOST_MONTHS_AHEAD = 60  # Further than this is a slip in the year.


def window_ends(review: Review, access: AccessContext) -> date:
    """The last completion plus the cycle and the grace.

    With no completion here, the first slot stands in: it was set from the activation, or by an
    import from a completion that we never saw.
    """
    agreement = review.agreement
    last = queries.last_completion(review)
    due = cycles.cycle_from(last, rules.programme_of(agreement, access)) if last else {}
    first = agreement.reviews.filter(kind=review.kind).earliest("pk")
    return due.get(review.kind, first.due_on) + timedelta(days=access.policy[Reviews].grace_days)


def window_in_words(review: Review, access: AccessContext) -> str:
    end = window_ends(review, access)
    if end < access.today:
        sentence = gettext("Its natural window closed on %s.")
    else:
        sentence = gettext("Its natural window runs from today to %s.")
    return sentence % formats.day(end, access.policy)


class RescheduleForm(NotedForm):
    due_on = DayField(label=_("New due date"), error_messages={"required": _("Give the date.")})

    def fit(self) -> None:
        self.initial = {"due_on": self.subject.due_on}
        self.fields["due_on"].help_text = window_in_words(self.subject, self.access)


class RescheduleOutside(Action[Review]):
    code = "review.reschedule_outside"
    done = _("Review rescheduled outside its window")
    subject = Review
    minimum_levels = {Role.SUPERVISOR: Level.REGIONAL}


class Reschedule(ReviewAction):
    code = "review.reschedule"
    label = _("Reschedule")
    done = _("Review rescheduled")
    minimum_levels = {Role.SUPERVISOR: Level.COUNTY}
    form = RescheduleForm
    template = "actions/action.html"

    def check(self, access: AccessContext, review: Review, grant: Grant | None) -> None:
        super().check(access, review, grant)
        if review.awaits_approval:
            raise Conflict(_("Findings await approval. Approve or return them first."))

    def context(self, access: AccessContext, review: Review) -> dict[str, Any]:
        return {}

    def repeated(self, attempt: Attempt[Review]) -> Outcome | None:
        review = attempt.subject
        if review.state == ReviewState.SUPERSEDED:
            message = gettext("%s was already superseded, so nothing has changed.") % review
            return Outcome(message, review.agreement.get_absolute_url())
        if review.is_open and review.due_on == attempt.answers["due_on"]:
            return _now_due(review, attempt.access)
        return None

    def run(self, proof: Proof, review: Review, answers: dict[str, Any]) -> Outcome:
        access, due_on = proof.access, answers["due_on"]
        if not review.agreement.start_date <= due_on <= add_months(access.today, MOST_MONTHS_AHEAD):
            sentence = _("Give a date between the agreement's start and five years from now.")
            raise Invalid(sentence, field="due_on")
        if not access.today <= due_on <= window_ends(review, access):
            try:
                proof = proof.transaction.prove(review, code=RescheduleOutside.code)
            except NotPermitted as why:
                outside = gettext("That date is outside it.")
                raise NotPermitted(f"{window_in_words(review, access)} {outside} {why}") from why
        return _now_due(store.reschedule(review, due_on, proof=proof, note=answers["note"]), access)


def _now_due(review: Review, access: AccessContext) -> Outcome:
    words = {"review": review, "day": formats.day(review.due_on, access.policy)}
    return Outcome(gettext("%(review)s is due on %(day)s.") % words, review.get_absolute_url())
