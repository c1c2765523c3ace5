from datetime import date
from typing import Any, cast

from django import forms
from django.utils.translation import gettext
from django.utils.translation import gettext_lazy as _

from reviews.agreements.duplicates import Candidate, duplicates_of
from reviews.agreements.forms import OwnerField
from reviews.agreements.models import Agreement
from reviews.agreements.policy import Reviews
from reviews.agreements.rules import plausible_starts
from reviews.codes import Status
from reviews.lifecycle.caregivers.forms import CaregiverForm
from reviews.lifecycle.caregivers.store import refuse_if_taken
from reviews.lifecycle.forms import confirm_amount, confirm_not_duplicate
from reviews.lifecycle.intake import store
from workbench.authority.access import AccessContext
from workbench.authority.forms import FormAction, Outcome
from workbench.authority.models import Case, Office
from workbench.authority.policy import localize
from workbench.authority.proofs import Proof
from workbench.authority.roles import Level, Role
from workbench.authority.scope import Grant
from workbench.authority.store import require_unclosed
from workbench.forms.fields import DayField, MoneyField
from workbench.tables.identifiers import check_identifier, clean_identifier


class CreateForm(CaregiverForm):
    subject: Office

    reference = forms.CharField(
        label=_("Reference"), help_text=_("This is your agency's case number."), max_length=60
    )
    child = forms.CharField(label=_("Child or client"), max_length=200)
    programme = forms.ChoiceField(
        label=_("Program"),
        widget=forms.RadioSelect,
        error_messages={"invalid_choice": _("That program takes no new agreements.")},
    )
    monthly_amount = MoneyField(label=_("Monthly amount"))
    start_date = DayField(
        label=_("Start date"), help_text=_("This is the first day that the family can be paid for.")
    )
    owner = OwnerField()

    field_order = ["reference", "child", "programme", "monthly_amount", "start_date", "owner"]

    def configure_fields(self) -> None:
        super().configure_fields()
        programmes = self.access.policy[Reviews].programmes
        self.choose(
            "programme", {c: localize(p.name) for c, p in programmes.items() if not p.closed}
        )
        cast(OwnerField, self.fields["owner"]).accept_staff_of(self.subject)
        self.initial = {"start_date": self.access.today, "owner": self.access.person.pk}

    def clean_reference(self) -> str:
        reference = clean_identifier(self.cleaned_data["reference"])
        check_identifier(reference)
        if Case.objects.filter(Case.has_reference(reference)).exists():
            raise forms.ValidationError(_("Another agreement has this reference."))
        return reference

    def clean_start_date(self) -> date:
        day: date = self.cleaned_data["start_date"]
        first, last = plausible_starts(self.access.today)
        if not first <= day <= last:
            raise forms.ValidationError(_("Enter a date within a year of today."))
        return day

    def clean(self) -> dict[str, Any]:
        answers = super().clean()
        if "programme" in answers:
            confirm_amount(self, answers["programme"])
        if answers.keys() >= {"child", "caregiver", "start_date"}:
            caregiver = answers["caregiver"]
            details = (caregiver.name, caregiver.payee_id, caregiver.address)
            new = Candidate("", answers["child"], *details, answers["start_date"])
            # Trying names here must not reveal a restricted case, so activation warns of those.
            others = duplicates_of(new, self.access)
            disclosed = [other for other in others if other.is_visible or not other.is_restricted]
            confirm_not_duplicate(self, disclosed, after="child")
        return answers


class Create(FormAction[Office]):
    code = "agreement.create"
    label = _("Create the agreement")
    done = _("Agreement created")
    explanation = _(
        "A new agreement is pending. Nothing is paid or sent until a supervisor activates it."
    )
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
        with refuse_if_taken():
            store.add_agreements([(agreement, {})], proof=proof, note=answers["note"])
        message = (
            gettext("%s is created. A supervisor must activate it before payments start.")
            % agreement
        )
        return Outcome(message, agreement.get_absolute_url())
