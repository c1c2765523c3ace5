"""What the actions on an agreement share."""

from collections.abc import Iterable
from typing import Any, ClassVar

from deliveries.ledger import store as ledger
from reviews.agreements import rules
from reviews.agreements.models import Agreement
from reviews.agreements.notices.previews import Answers, Notifying, fate_of
from reviews.codes import NOT_ENDED, Status
from workbench.authority.access import AccessContext, Grant
from workbench.authority.actions import Outcome
from workbench.authority.models import Subject
from workbench.authority.proofs import Proof
from workbench.authority.roles import Level, Role
from workbench.lazy import StrOrPromise


class AgreementAction(Notifying[Agreement]):
    subject = Agreement
    minimum_levels = {Role.SUPERVISOR: Level.COUNTY}
    template = "agreements/action.html"

    statuses: ClassVar[tuple[Status, ...]] = NOT_ENDED  # Those in which it can be taken.
    result: ClassVar[StrOrPromise]  # Its banner, with a place for the reference.
    store_notifies: ClassVar[bool] = False  # Its store function prepares the same notice itself.

    def check(self, access: AccessContext, agreement: Agreement, grant: Grant | None) -> None:
        rules.require_status(agreement, *self.statuses)

    def shown(self, agreement: Agreement) -> Iterable[Subject]:
        return (agreement.case, agreement, agreement.caregiver, *agreement.open_reviews.values())

    def context(self, access: AccessContext, agreement: Agreement) -> dict[str, Any]:
        return {"agreement": agreement}

    def change(self, proof: Proof, agreement: Agreement, answers: Answers) -> None:
        raise NotImplementedError

    def run(self, proof: Proof, agreement: Agreement, answers: dict[str, Any]) -> Outcome:
        notices = self.notices(proof.access, agreement, answers)
        self.change(proof, agreement, answers)
        if not self.store_notifies:
            ledger.prepare([ledger.Draft(proof, notice, agreement.case) for notice in notices])
        message = f"{str(self.result) % agreement} {fate_of(notices)}"
        return Outcome(message.strip(), agreement.get_absolute_url())
