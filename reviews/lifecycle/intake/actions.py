from typing import Any

from django.utils.translation import gettext
from django.utils.translation import gettext_lazy as _

from reviews.agreements.models import Agreement
from reviews.codes import Status
from reviews.lifecycle.caregivers.store import refuse_if_taken
from reviews.lifecycle.intake import store
from reviews.lifecycle.intake.forms import CreateForm
from workbench.authority.access import AccessContext
from workbench.authority.actions import FormAction, Outcome
from workbench.authority.models import Case, Office
from workbench.authority.proofs import Proof
from workbench.authority.roles import Level, Role
from workbench.authority.scope import Grant
from workbench.authority.store import require_unclosed


class Create(FormAction[Office]):
    code = "agreement.create"
    label = _("Create the agreement")
    done = _("Agreement created")
    explanation = _("It is pending, and nothing is paid or sent, until a supervisor activates it.")
    subject = Office
    minimum_levels = {Role.CASEWORKER: Level.COUNTY, Role.SUPERVISOR: Level.COUNTY}
    form = CreateForm
    template = "agreements/office_action.html"

    def check(self, access: AccessContext, office: Office, grant: Grant | None) -> None:
        require_unclosed(office)

    def run(self, proof: Proof, office: Office, answers: dict[str, Any]) -> Outcome:
        caregiver, owner, start = answers["caregiver"], answers["owner"], answers["start_date"]
        if caregiver.pk is None:
            caregiver.office, caregiver.owner = office, owner
        case = Case(
            reference=answers["reference"], subject=answers["child"], office=office, owner=owner
        )
        agreement = Agreement(
            case=case,
            programme=answers["programme"],
            caregiver=caregiver,
            start_date=start,
            status=Status.PENDING,
            status_since=min(start, proof.access.today),
            monthly_amount=answers["monthly_amount"],
            terms_since=start,
            payable_from=start.replace(day=1),
        )
        new = store.NewAgreement(agreement, was_active=False, dues={})
        with refuse_if_taken():
            store.add_agreements([new], proof=proof, note=answers["note"])
        message = gettext("%s is created, and awaits activation.") % agreement
        return Outcome(message, agreement.get_absolute_url())
