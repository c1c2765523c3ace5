"""The actions that say who is paid: creating an agreement, and changing its caregiver."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from django.db import IntegrityError
from django.utils.translation import gettext
from django.utils.translation import gettext_lazy as _
from psycopg.errors import UniqueViolation

from deliveries.notices import Notice
from deliveries.recipients.models import Recipient
from reviews.agreements import store as agreements
from reviews.agreements.base import AgreementAction
from reviews.agreements.caregivers import forms, store
from reviews.agreements.models import Agreement
from reviews.agreements.notices import notice_to, stops_in_force
from reviews.codes import Status
from reviews.previews import Answers
from workbench.authority.access import AccessContext, Grant
from workbench.authority.actions import FormAction, Outcome
from workbench.authority.models import Case, Office
from workbench.authority.proofs import Proof
from workbench.authority.refusals import Invalid
from workbench.authority.roles import Level, Role
from workbench.authority.store import require_unclosed


@contextmanager
def unless_taken() -> Iterator[None]:
    """No lock stands for a reference or a payee that does not exist yet, so the index decides."""
    try:
        yield
    except IntegrityError as error:
        if not isinstance(error.__cause__, UniqueViolation):
            raise
        raise Invalid(_("Someone has just used that reference or payee id.")) from error


class Create(FormAction[Office]):
    code = "agreement.create"
    label = _("Create the agreement")
    done = _("Agreement created")
    explanation = _("It is pending, and nothing is paid or sent, until a supervisor activates it.")
    subject = Office
    minimum_levels = {Role.CASEWORKER: Level.COUNTY, Role.SUPERVISOR: Level.COUNTY}
    form = forms.CreateForm
    template = "reviews/office_action.html"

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
        opening = agreements.Opening(agreement, was_active=False, dues={})
        with unless_taken():
            agreements.add([opening], proof=proof, note=answers["note"])
        message = gettext("%s is created, and awaits activation.") % agreement
        return Outcome(message, agreement.get_absolute_url())


class ChangeCaregiver(AgreementAction):
    code = "agreement.change_caregiver"
    label = _("Change the caregiver")
    done = _("Caregiver changed")
    result = _("%s has a new caregiver.")
    explanation = _(
        "For another person. If only the payee id is wrong or missing, correct it on the "
        "caregiver's own page instead."
    )
    form = forms.ChangeCaregiverForm

    def notices(
        self, access: AccessContext, agreement: Agreement, answers: Answers
    ) -> list[Notice]:
        if agreement.status == Status.PENDING:
            return []
        told = {"caregiver_begins": answers["caregiver"], "caregiver_ends": agreement.caregiver}
        notices = [
            notice_to(to, agreement, kind, access.policy, effective_on=answers["first_month"])
            for kind, to in told.items()
            if isinstance(to, Recipient)
        ]
        if isinstance(answers["caregiver"], Recipient):
            notices += stops_in_force(answers["caregiver"], agreement, access.policy)
        return notices

    def run(self, proof: Proof, agreement: Agreement, answers: dict[str, Any]) -> Outcome:
        if (caregiver := answers["caregiver"]).pk:
            # This lock comes out of order, so it must not wait: that could be a deadlock.
            one = Recipient.objects.select_for_update(no_key=True, nowait=True)
            answers["caregiver"] = one.get(pk=caregiver.pk)
        with unless_taken():
            return super().run(proof, agreement, answers)

    def change(self, proof: Proof, agreement: Agreement, answers: Answers) -> None:
        caregiver, month = answers["caregiver"], answers["first_month"]
        store.change_caregiver(agreement, caregiver, month, proof=proof, note=answers["note"])
