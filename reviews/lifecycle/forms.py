from datetime import date
from decimal import Decimal
from typing import Any, ClassVar, cast

from django import forms
from django.utils.translation import gettext_lazy as _

from reviews.agreements import rules
from reviews.agreements.duplicates import duplicates_on_record
from reviews.agreements.forms import NoteForm
from reviews.agreements.models import Agreement
from reviews.agreements.policy import Reviews
from reviews.codes import CAREGIVER_DIED, REVIEW_OVERDUE, Status
from reviews.lifecycle.caregivers import deaths
from reviews.lifecycle.confirmations import confirm_amount, confirm_not_duplicate
from workbench.authority.refusals import Invalid
from workbench.forms.fields import DayField, MoneyField, NoteField
from workbench.ui import formats


class DatedForm(NoteForm):
    """A form for a change that applies from a day between `earliest` and today."""

    subject: Agreement

    on = DayField(label=_("From"), error_messages={"required": _("Give the date.")})

    def earliest(self) -> date:
        return min(self.subject.status_since, self.access.today)

    def fit(self) -> None:
        self.initial = {"on": self.access.today}
        self.fields["on"].help_text = _("From %s up to today.") % formats.day(
            self.earliest(), self.access.policy
        )

    def clean_on(self) -> date:
        day: date = self.cleaned_data["on"]
        try:
            rules.check_day(day, earliest=self.earliest(), access=self.access)
        except Invalid as why:
            raise forms.ValidationError(str(why)) from why
        return day


class StartForm(DatedForm):
    def earliest(self) -> date:
        return rules.earliest_start(self.subject)

    def fit(self) -> None:
        super().fit()
        # A late review does not make a family ineligible, so payments resume without a gap.
        if self.subject.status == Status.PENDING or self.subject.status_reason == REVIEW_OVERDUE:
            self.initial["on"] = self.earliest()

    def clean(self) -> dict[str, Any]:
        if self.subject.status == Status.PENDING:
            # Its creator was warned of every likely duplicate except the restricted ones.
            others = duplicates_on_record(self.subject, self.access)
            confirm_not_duplicate(self, [o for o in others if o.is_restricted], after="on")
        return self.cleaned_data


class StopForm(DatedForm):
    status: ClassVar[Status]

    reason = forms.ChoiceField(
        label=_("Reason"),
        widget=forms.RadioSelect,
        error_messages={"required": _("Choose a reason.")},
    )

    field_order = ["reason"]

    def fit(self) -> None:
        super().fit()
        self.choose("reason", self.access.policy[Reviews].reason_choices(self.status))


class DeclineForm(StopForm):
    status = Status.DECLINED


class SuspendForm(StopForm):
    status = Status.SUSPENDED


class TerminateForm(StopForm):
    status = Status.TERMINATED

    whose_death = deaths.WhoseDeathField()

    field_order = ["reason", "whose_death"]

    def clean(self) -> dict[str, Any]:
        deaths.clean_whose_death(self, self.cleaned_data)
        return self.cleaned_data


class ExpireForm(StopForm):
    status = Status.EXPIRED


class AmendForm(DatedForm):
    monthly_amount = MoneyField(
        label=_("New monthly amount"), error_messages={"required": _("Give the new amount.")}
    )

    field_order = ["monthly_amount"]

    def earliest(self) -> date:
        return self.subject.terms_since

    def fit(self) -> None:
        super().fit()
        if self.subject.status == Status.PENDING:
            del self.fields["on"]  # Nothing was ever paid, so the amount applies from the start.

    def clean_monthly_amount(self) -> Decimal:
        if self.cleaned_data["monthly_amount"] == self.subject.monthly_amount:
            raise forms.ValidationError(_("That is the present amount."))
        return cast(Decimal, self.cleaned_data["monthly_amount"])

    def clean(self) -> dict[str, Any]:
        confirm_amount(self, self.subject.programme)
        return self.cleaned_data


class PerDiemForm(NoteForm):
    subject: Agreement

    on = DayField(label=_("The per diem begins on"), required=False)

    def fit(self) -> None:
        if self.subject.per_diem_from:
            self.initial = {"on": self.subject.per_diem_from}
            self.fields["on"].help_text = _("Clear the date if there is no per diem after all.")

    def clean_on(self) -> date | None:
        day: date | None = self.cleaned_data["on"]
        if day == self.subject.per_diem_from:
            raise forms.ValidationError(_("That is on record.") if day else _("Give the date."))
        if day and not rules.program_of(self.subject, self.access).ends_with_per_diem:
            raise forms.ValidationError(rules.NO_PER_DIEM)
        if day and day < self.subject.start_date:
            start = formats.day(self.subject.start_date, self.access.policy)
            raise forms.ValidationError(_("The date cannot be before %s.") % start)
        return day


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


class CorrectStatusForm(CorrectionForm):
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


class CorrectTermsForm(CorrectionForm):
    monthly_amount = MoneyField(label=_("Right monthly amount"))

    field_order = ["monthly_amount"]

    def earliest(self) -> date:
        return self.subject.start_date

    def fit(self) -> None:
        super().fit()
        amount = formats.plain_money(self.subject.monthly_amount, self.access.policy)
        self.initial = {"monthly_amount": amount, "on": self.subject.terms_since}

    def clean(self) -> dict[str, Any]:
        confirm_amount(self, self.subject.programme, present=self.subject.monthly_amount)
        return super().clean()
