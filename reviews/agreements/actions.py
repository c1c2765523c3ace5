"""The base class of the actions in `agreements.custody` and `reviews.lifecycle`."""

from collections.abc import Iterable
from typing import Any, ClassVar

from django.utils.translation import gettext as _

from deliveries.ledger import store as ledger
from reviews.agreements.models import Agreement
from reviews.agreements.notices.previews import Answers, NotifyingAction, describe_sending
from reviews.codes import NOT_ENDED, Status
from workbench.authority.access import AccessContext, Grant
from workbench.authority.actions import Outcome
from workbench.authority.models import Subject
from workbench.authority.proofs import Proof
from workbench.authority.refusals import Conflict
from workbench.authority.roles import Level, Role
from workbench.lazy import StrOrPromise


class AgreementAction(NotifyingAction[Agreement]):
    """An action on one agreement. A subclass implements `change`, and `notices` if it sends any."""

    subject = Agreement
    minimum_levels = {Role.SUPERVISOR: Level.COUNTY}
    template = "agreements/action.html"

    # The statuses in which it can be taken.
    statuses: ClassVar[tuple[Status, ...]] = NOT_ENDED
    # What the next page says, with a placeholder for the agreement's reference.
    success_message: ClassVar[StrOrPromise]
    # Set when `change` prepares the notices itself, so that `run` does not prepare them again.
    store_prepares_notice: ClassVar[bool] = False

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
