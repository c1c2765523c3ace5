from datetime import date
from typing import Any

from django import forms
from django.utils.translation import gettext_lazy as _

from reviews.agreements import rules
from reviews.agreements.policy import Reviews
from reviews.codes import CAREGIVER_DIED, Status
from reviews.lifecycle.caregivers import deaths
from reviews.lifecycle.confirmations import confirm_amount
from reviews.lifecycle.forms import DatedForm
from workbench.authority.refusals import Invalid
from workbench.forms.fields import MoneyField, NoteField
from workbench.ui.formats import plain_money


class CorrectionForm(DatedForm):
    """A form that opens with the entry as it stands, and requires something in it to change."""

    note = NoteField(
        label=_("What was wrong"),
        help_text=_("It goes in the history, not in the notice."),
        error_messages={"required": _("Say what was wrong.")},
    )

    def earliest(self) -> date:
        return min(self.subject.start_date, self.subject.status_since)

    def clean(self) -> dict[str, Any]:
        answers = self.cleaned_data
        if all(answers.get(name) == value for name, value in self.initial.items()):
            raise forms.ValidationError(_("That is what is on record. Change what is wrong."))
        return answers


class StatusForm(CorrectionForm):
    status = forms.ChoiceField(label=_("Right status"), choices=Status, widget=forms.RadioSelect)
    reason = forms.ChoiceField(
        label=_("Reason"), help_text=_("Active and pending take none."), required=False
    )
    whose_death = deaths.WhoseDeathField()
    death_stands = forms.BooleanField(
        label=_("Keep the caregiver on record as having died"),
        help_text=_(
            "If this correction no longer says that the caregiver died, they will be recorded as "
            "alive. Check this box if they did die."
        ),
        required=False,
    )

    field_order = ["status", "reason", "whose_death", "death_stands"]

    def fit(self) -> None:
        super().fit()
        agreement, section = self.subject, self.access.policy[Reviews]
        reasons = {status.label: section.reason_choices(status) for status in section.reasons}
        self.choose("reason", {"": _("No reason"), **reasons})
        self.initial = {
            "status": agreement.status,
            "reason": agreement.status_reason,
            "on": agreement.status_since,
            "whose_death": agreement.whose_death,
        }
        if agreement.whose_death in CAREGIVER_DIED:  # The caregiver's record may be newer.
            self.initial["whose_death"] = agreement.caregiver.death
        if not (deaths.reported_caregivers_death(agreement) and agreement.caregiver.has_died):
            del self.fields["death_stands"]

    def clean(self) -> dict[str, Any]:
        deaths.clean_whose_death(self, self.cleaned_data)
        return super().clean()

    def clean_reason(self) -> str:
        status, reason = self.cleaned_data.get("status"), str(self.cleaned_data["reason"])
        if not status or not self.access.policy[Reviews].reasons_for(status):
            return ""
        try:
            rules.check_reason(Status(status), reason, self.access)
        except Invalid as why:
            raise forms.ValidationError(str(why)) from why
        return reason


class TermsForm(CorrectionForm):
    monthly_amount = MoneyField(label=_("Right monthly amount"))

    field_order = ["monthly_amount"]

    def earliest(self) -> date:
        return self.subject.start_date

    def fit(self) -> None:
        super().fit()
        amount = plain_money(self.subject.monthly_amount, self.access.policy)
        self.initial = {"monthly_amount": amount, "on": self.subject.terms_since}

    def clean(self) -> dict[str, Any]:
        confirm_amount(self, self.subject.programme, present=self.subject.monthly_amount)
        return super().clean()
