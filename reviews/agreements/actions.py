"""The actions that assign, transfer or restrict a case, and the base classes for others.

The actions that change an agreement's status, amount or caregiver are in `reviews.lifecycle`.
"""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any, ClassVar, TypeVar, cast

from django.db.models import QuerySet
from django.urls import reverse
from django.utils.translation import gettext, ngettext
from django.utils.translation import gettext_lazy as _

from deliveries.ledger import store as ledger
from deliveries.notices import Notice
from reviews.agreements import forms, queries, store
from reviews.agreements.models import Agreement, Review
from reviews.agreements.notices.wording import (
    BLANK,
    notice_about,
    office_facts,
    office_text,
    outcome_with_notices,
)
from reviews.codes import NOT_ENDED, Status
from workbench.authority import store as cases
from workbench.authority.access import AccessContext
from workbench.authority.actions import ACTIONS
from workbench.authority.forms import BulkAction, FormAction, Outcome
from workbench.authority.models import Case, Office, Subject
from workbench.authority.proofs import Proof
from workbench.authority.refusals import Conflict, Invalid, NotPermitted
from workbench.authority.roles import CASE_OWNERS, Level, Role
from workbench.authority.rules import authorize, grants_for
from workbench.authority.scope import Grant
from workbench.lazy import StrOrPromise
from workbench.ui.offers import Offer, offer

S = TypeVar("S", bound=Subject)
Answers = Mapping[str, Any]


class NotifyingAction(FormAction[S]):
    """An action that sends notices. Its preview and its run get them from the same method."""

    notifies = True
    # Whether the form's page shows a preview that follows the answers.
    has_preview: ClassVar[bool] = True

    def notices(self, access: AccessContext, subject: S, answers: Answers) -> list[Notice]:
        """Return the notices that these answers would send. Call it before making the change."""
        return []


class PageAction(FormAction[S]):
    """An action that its subject's page offers, with no other registration."""

    menu_position: ClassVar[int] = 100  # Lower numbers come first.

    def is_listed(self, access: AccessContext, subject: S) -> bool:
        """Return whether the page lists it. One that is listed but refused says why."""
        return True


def page_offers(access: AccessContext, subject: Subject) -> list[Offer]:
    """Return an offer of each action that applies to this agreement or review, in order."""
    actions = [
        action
        for action in ACTIONS.values()
        if isinstance(action, PageAction)
        and action.subject is type(subject)
        and action.is_listed(access, subject)
    ]
    actions.sort(key=lambda action: action.menu_position)
    return [offer(access, action.code, subject) for action in actions]


class AgreementAction(PageAction[Agreement], NotifyingAction[Agreement]):
    """An action on one agreement. A subclass implements `change`, and `notices` if it sends any."""

    subject = Agreement
    minimum_levels = {Role.SUPERVISOR: Level.COUNTY}
    template = "agreements/action.html"

    heading: ClassVar[StrOrPromise]  # The title of its page. It takes the child's name.
    # The statuses in which it can be taken.
    statuses: ClassVar[tuple[Status, ...]] = NOT_ENDED
    # Whether it has a button of its own on the agreement's page, or is under "More actions".
    has_button: ClassVar[bool] = False
    # Set when `change` prepares the notices itself, so that `run` does not prepare them again.
    store_prepares_notice: ClassVar[bool] = False

    def is_listed(self, access: AccessContext, agreement: Agreement) -> bool:
        return agreement.status in self.statuses

    def check(self, access: AccessContext, agreement: Agreement, grant: Grant | None) -> None:
        if agreement.status not in self.statuses:
            status = agreement.get_status_display().lower()
            raise Conflict(gettext("You cannot do this because the agreement is %s.") % status)

    def pinned_records(self, agreement: Agreement) -> Iterable[Subject]:
        return (agreement.case, agreement, agreement.caregiver, *agreement.open_reviews.values())

    def pinned_text(self, access: AccessContext, agreement: Agreement) -> str:
        return office_text(agreement.case.office) if self.has_preview else ""

    def context(self, access: AccessContext, agreement: Agreement) -> dict[str, Any]:
        return {"agreement": agreement, "heading": self.heading % agreement.case.subject}

    def get_success_message(self, agreement: Agreement) -> str:
        return str(self.success_message) % agreement

    def run(self, proof: Proof, agreement: Agreement, answers: dict[str, Any]) -> Outcome:
        notices = self.notices(proof.access, agreement, answers)
        self.change(proof, agreement, answers)
        if not self.store_prepares_notice:
            ledger.prepare([ledger.Draft(proof, notice, agreement.case) for notice in notices])
        return outcome_with_notices(self.get_success_message(agreement), agreement, notices)


class ReviewAction(PageAction[Review]):
    """An action on an open review. It has a button on the page until findings are submitted."""

    subject = Review

    def is_listed(self, access: AccessContext, review: Review) -> bool:
        return review.is_open and not review.awaits_approval

    def check(self, access: AccessContext, review: Review, grant: Grant | None) -> None:
        if not review.is_open:
            raise Conflict(gettext("This review is %s.") % review.get_state_display().lower())

    def pinned_records(self, review: Review) -> Iterable[Subject]:
        agreement = review.agreement
        yield from (agreement.case, agreement, agreement.caregiver)
        yield from agreement.open_reviews.values()
        yield review
        if review.findings:
            yield review.findings

    def pinned_text(self, access: AccessContext, review: Review) -> str:
        return office_text(review.agreement.case.office) if self.notifies else ""


def check_owner(case: Case, office: Office, answers: Answers) -> None:
    """Refuse a new owner who cannot own cases in this office, or who already owns this one."""
    names = {"name": answers["owner"], "office": office}
    if not answers["owner_access"].covers(office.pk, *CASE_OWNERS):
        sentence = gettext("%(name)s is not a caseworker or supervisor for %(office)s.")
        raise Invalid(sentence % names, field="owner")
    if (case.owner, case.office) == (answers["owner"], office):
        raise Invalid(gettext("This case is already assigned to %(name)s.") % names, field="owner")


class CaseAction(AgreementAction):
    """An action on an agreement's case, which can be taken even after the agreement has ended."""

    statuses = tuple(Status)
    has_preview = False

    def pinned_records(self, agreement: Agreement) -> Iterable[Subject]:
        return (agreement.case,)


class Assign(CaseAction):
    code = "agreement.assign"
    label = _("Assign")
    heading = _("Assign %s's case")
    menu_position = 20
    has_button = True
    done = _("Case assigned")
    success_message = _("%s is assigned.")
    form = forms.AssignForm

    def change(self, proof: Proof, agreement: Agreement, answers: Answers) -> None:
        check_owner(agreement.case, agreement.case.office, answers)
        store.reassign([(proof, agreement)], answers["owner"], note=answers["note"])


class AssignFromReview(ReviewAction):
    """Assigns a review's case. The queue needs this, since its rows are reviews."""

    code = "review.assign"
    label = _("Assign")
    done = _("Case assigned")
    menu_position = 20
    minimum_levels = Assign.minimum_levels
    form = forms.AssignForm

    def check(self, access: AccessContext, review: Review, grant: Grant | None) -> None:
        authorize(access, ACTIONS[Assign.code], review.agreement)

    def pinned_records(self, review: Review) -> Iterable[Subject]:
        return (review.agreement.case,)

    def run(self, proof: Proof, review: Review, answers: dict[str, Any]) -> Outcome:
        assigning = proof.transaction.prove(review.agreement, code=Assign.code)
        outcome = Assign().run(assigning, review.agreement, answers)
        return outcome._replace(url=review.get_absolute_url())


class AssignMany(BulkAction):
    code = "agreement.assign_many"
    each = Assign.code
    label = _("Assign selected cases")
    done = _("Cases assigned")
    template = "agreements/assign_many.html"
    form = forms.AssignForm

    def check_row(self, proof: Proof, answers: dict[str, Any]) -> None:
        case = cast(Subject, proof.subject).place.case
        check_owner(case, case.office, answers)

    def run_rows(self, proofs: Sequence[Proof], answers: dict[str, Any]) -> None:
        # Two rows in the queue can belong to one case.
        agreements = dict.fromkeys(cast(Subject, p.subject).place.case.agreement for p in proofs)
        proven = [(proofs[0].transaction.prove(a, code=Assign.code), a) for a in agreements]
        store.reassign(proven, answers["owner"], note=answers["note"])


class AssignManyFromReviews(AssignMany):
    code = "review.assign_many"
    each = AssignFromReview.code


class Transfer(CaseAction):
    code = "agreement.transfer"
    label = _("Transfer")
    heading = _("Transfer %s's case")
    menu_position = 60
    done = _("Case transferred")
    explanation = _(
        "The case moves with its reviews, payments and history. This office will no longer see it."
    )
    form = forms.TransferForm
    has_preview = True

    def check(self, access: AccessContext, agreement: Agreement, grant: Grant | None) -> None:
        here = agreement.case.office_id
        grants = grants_for(access, self.code)
        if not any(each.covers(None) or each.offices - {here} for each in grants):
            raise NotPermitted(_("This needs a supervisor who covers both offices."))

    def pinned_records(self, agreement: Agreement) -> Iterable[Subject]:
        return (agreement.case, agreement, agreement.caregiver)

    def pinned_text(self, access: AccessContext, agreement: Agreement) -> str:
        """Return every office's details, since the preview is of whichever one is chosen."""
        return "\n".join(
            map(office_text, Office.objects.select_related("parent__parent").order_by("pk"))
        )

    def notices(
        self, access: AccessContext, agreement: Agreement, answers: Answers
    ) -> list[Notice]:
        if agreement.status not in NOT_ENDED:
            return []
        office = Office(name=BLANK) if answers["office"] == BLANK else answers["office"]
        facts = office_facts(office, access.policy)
        return [notice_about(agreement, "transferred", access.policy, **facts)]

    def change(self, proof: Proof, agreement: Agreement, answers: Answers) -> None:
        office = answers["office"]
        check_owner(agreement.case, office, answers)
        store.reassign([(proof, agreement)], answers["owner"], office, note=answers["note"])

    def get_success_message(self, agreement: Agreement) -> str:
        names = {"case": agreement.case, "office": agreement.case.office}
        return gettext("%(case)s is transferred to %(office)s.") % names


class Restrict(CaseAction):
    code = "agreement.restrict"
    label = _("Restrict access")
    heading = _("Restrict access to %s's case")
    menu_position = 70
    done = _("Case restricted")
    success_message = _("%s is restricted.")
    explanation = _("Nobody else will find this case in any list, search or export.")
    form = forms.RestrictForm
    notifies = False
    allowed_during_pause = True  # `change` then lets it only remove access.

    def change(self, proof: Proof, agreement: Agreement, answers: Answers) -> None:
        case = agreement.case
        if proof.access.gate.paused and case.restricted:
            for person in answers["people"] - {case.owner, *queries.people_let_in(case)}:
                sentence = gettext("%s cannot be given access while the workbench is paused.")
                raise Invalid(sentence % person, field="people")
        cases.let_in(case, answers["people"], proof=proof, note=answers["note"])


class LiftRestriction(CaseAction):
    code = "agreement.lift_restriction"
    label = _("Lift the restriction")
    heading = _("Lift the restriction on %s's case")
    menu_position = 75
    done = _("Restriction lifted")
    success_message = _("%s is no longer restricted.")
    explanation = _("Everyone who can see this office's cases will see this case and its history.")
    form = forms.NoteForm
    notifies = False

    def is_listed(self, access: AccessContext, agreement: Agreement) -> bool:
        return agreement.case.restricted

    def check(self, access: AccessContext, agreement: Agreement, grant: Grant | None) -> None:
        if not agreement.case.restricted:
            raise Conflict(_("This case is not restricted."))

    def change(self, proof: Proof, agreement: Agreement, answers: Answers) -> None:
        cases.let_in(agreement.case, (), proof=proof, note=answers["note"])


class TakeOver(FormAction[Office]):
    """Lets a supervisor into the restricted cases that have none left.

    Its subject is an office, because the person cannot see those cases beforehand.
    """

    code = "agreement.take_over"
    label = _("Take over restricted cases")
    done = _("Restricted case taken over")
    explanation = _(
        "You get access to each restricted case, in this office or below it, that no supervisor "
        "can open anymore. Each case's history will say so. You can then choose who else has "
        "access."
    )
    subject = Office
    minimum_levels = {Role.SUPERVISOR: Level.REGIONAL}
    form = forms.NoteForm
    template = "agreements/office_action.html"

    def check(self, access: AccessContext, office: Office, grant: Grant | None) -> None:
        if not self.unsupervised_under(access, office).exists():
            raise Conflict(_("Every restricted case here has a supervisor."))

    def unsupervised_under(self, access: AccessContext, office: Office) -> QuerySet[Case]:
        unsupervised = queries.unsupervised_cases(access)
        if office.level == Level.STATE:
            return unsupervised
        return unsupervised.filter(office__in=[office, *office.children.all()])

    def run(self, proof: Proof, office: Office, answers: dict[str, Any]) -> Outcome:
        unsupervised = self.unsupervised_under(proof.access, office)
        ids = list(unsupervised.values_list("pk", flat=True))
        Case.lock(ids)
        taken = list(unsupervised.filter(pk__in=ids).order_by("pk"))
        for case in taken:
            people = {*queries.people_let_in(case), proof.access.person}
            cases.let_in(case, people, proof=proof, note=answers["note"])
        count = len(taken)
        message = ngettext("You have access to %d case.", "You have access to %d cases.", count)
        return Outcome(message % count, reverse("agreements") + "?tab=restricted")
