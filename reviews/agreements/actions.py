"""The base classes of the actions on an agreement or a review."""

from collections.abc import Iterable
from typing import Any, ClassVar, TypeVar

from django.utils.translation import gettext as _

from deliveries.ledger import store as ledger
from reviews.agreements.models import Agreement, Review
from reviews.agreements.notices.previews import Answers, NotifyingAction, describe_sending
from reviews.codes import NOT_ENDED, Status
from workbench.authority.access import AccessContext
from workbench.authority.actions import ACTIONS, FormAction, Outcome
from workbench.authority.models import Subject
from workbench.authority.proofs import Proof
from workbench.authority.refusals import Conflict
from workbench.authority.roles import Level, Role
from workbench.authority.scope import Grant
from workbench.lazy import StrOrPromise
from workbench.ui.offers import Offer, offer

S = TypeVar("S", bound=Subject)


class PageAction(FormAction[S]):
    """An action that its subject's page offers, with no other registration."""

    menu_position: ClassVar[int] = 100  # Lower numbers come first.

    def applies_to(self, access: AccessContext, subject: S) -> bool:
        """Return whether the page lists it. One that is listed but refused says why."""
        return True


def page_offers(access: AccessContext, subject: Subject) -> list[Offer]:
    """Return an offer of each action that applies to this agreement or review, in order."""
    actions = [
        action
        for action in ACTIONS.values()
        if isinstance(action, PageAction)
        and action.subject is type(subject)
        and action.applies_to(access, subject)
    ]
    actions.sort(key=lambda action: action.menu_position)
    return [offer(access, action.code, subject) for action in actions]


class AgreementAction(PageAction[Agreement], NotifyingAction[Agreement]):
    """An action on one agreement. A subclass implements `change`, and `notices` if it sends any."""

    subject = Agreement
    minimum_levels = {Role.SUPERVISOR: Level.COUNTY}
    template = "agreements/action.html"

    # The statuses in which it can be taken.
    statuses: ClassVar[tuple[Status, ...]] = NOT_ENDED
    # Whether it has a button of its own on the agreement's page, or is under "More actions".
    has_button: ClassVar[bool] = False
    # What the next page says, with a placeholder for the agreement's reference.
    success_message: ClassVar[StrOrPromise]
    # Set when `change` prepares the notices itself, so that `run` does not prepare them again.
    store_prepares_notice: ClassVar[bool] = False

    def applies_to(self, access: AccessContext, agreement: Agreement) -> bool:
        return agreement.status in self.statuses

    def check(self, access: AccessContext, agreement: Agreement, grant: Grant | None) -> None:
        if agreement.status not in self.statuses:
            raise Conflict(_("This agreement is %s.") % agreement.get_status_display().lower())

    def shown(self, agreement: Agreement) -> Iterable[Subject]:
        return (agreement.case, agreement, agreement.caregiver, *agreement.open_reviews.values())

    def context(self, access: AccessContext, agreement: Agreement) -> dict[str, Any]:
        return {"agreement": agreement}

    def change(self, proof: Proof, agreement: Agreement, answers: Answers) -> None:
        """Make the change by calling a store function."""
        raise NotImplementedError

    def get_success_message(self, agreement: Agreement) -> str:
        return str(self.success_message) % agreement

    def run(self, proof: Proof, agreement: Agreement, answers: dict[str, Any]) -> Outcome:
        notices = self.notices(proof.access, agreement, answers)
        self.change(proof, agreement, answers)
        if not self.store_prepares_notice:
            ledger.prepare([ledger.Draft(proof, notice, agreement.case) for notice in notices])
        message = f"{self.get_success_message(agreement)} {describe_sending(notices)}"
        return Outcome(message.strip(), agreement.get_absolute_url())


class ReviewAction(PageAction[Review]):
    """An action on an open review. It has a button on the page until findings are submitted."""

    subject = Review

    def applies_to(self, access: AccessContext, review: Review) -> bool:
        return review.is_open and not review.awaits_approval

    def check(self, access: AccessContext, review: Review, grant: Grant | None) -> None:
        if not review.is_open:
            raise Conflict(_("This review is %s.") % review.get_state_display().lower())

    def shown(self, review: Review) -> Iterable[Subject]:
        agreement = review.agreement
        yield from (agreement.case, agreement, agreement.caregiver)
        yield from agreement.open_reviews.values()
        yield review
        if review.findings:
            yield review.findings
