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
from reviews.codes import REVIEW_OVERDUE, Status
from reviews.lifecycle.caregivers.deaths import WhoseDeathField, clean_whose_death
from reviews.lifecycle.confirmations import confirm_amount, confirm_not_duplicate
from workbench.authority.refusals import Invalid
from workbench.forms.fields import DayField, MoneyField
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

    whose_death = WhoseDeathField()

    field_order = ["reason", "whose_death"]

    def clean(self) -> dict[str, Any]:
        clean_whose_death(self, self.cleaned_data)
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
