from collections.abc import Sequence
from datetime import date
from decimal import Decimal
from typing import Any, ClassVar, cast

from django import forms
from django.utils.crypto import salted_hmac
from django.utils.translation import gettext
from django.utils.translation import gettext_lazy as _

from reviews.agreements import rules
from reviews.agreements.duplicates import Duplicate, duplicates_on_record
from reviews.agreements.forms import NoteForm
from reviews.agreements.models import Agreement
from reviews.agreements.policy import Reviews, programme_name
from reviews.codes import CAREGIVER_DIED, REVIEW_OVERDUE, Status
from reviews.lifecycle.caregivers import store
from reviews.lifecycle.caregivers.forms import WhoseDeathField, clean_whose_death
from workbench.authority.forms import ActionForm
from workbench.authority.policy import Policy
from workbench.authority.refusals import Invalid
from workbench.forms.fields import DayField, MoneyField, NoteField
from workbench.ui import formats

MAX_DUPLICATES_NAMED = 5


class DatedForm(NoteForm):
    """A form for a change that applies from a day between `earliest` and today."""

    subject: Agreement

    on = DayField(label=_("Effective date"), error_messages={"required": _("Enter the date.")})

    def earliest(self) -> date:
        return min(self.subject.status_since, self.access.today)

    def configure_fields(self) -> None:
        self.initial = {"on": self.access.today}
        self.fields["on"].help_text = _("Enter a date from %s through today.") % formats.day(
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

    def configure_fields(self) -> None:
        super().configure_fields()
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

    def configure_fields(self) -> None:
        super().configure_fields()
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
        label=_("New monthly amount"), error_messages={"required": _("Enter the new amount.")}
    )

    field_order = ["monthly_amount"]

    def earliest(self) -> date:
        return self.subject.terms_since

    def configure_fields(self) -> None:
        super().configure_fields()
        if self.subject.status == Status.PENDING:
            del self.fields["on"]  # Nothing was ever paid, so the amount applies from the start.

    def clean_monthly_amount(self) -> Decimal:
        if self.cleaned_data["monthly_amount"] == self.subject.monthly_amount:
            raise forms.ValidationError(_("That is the current amount."))
        return cast(Decimal, self.cleaned_data["monthly_amount"])

    def clean(self) -> dict[str, Any]:
        confirm_amount(self, self.subject.programme)
        return self.cleaned_data


class PerDiemForm(NoteForm):
    subject: Agreement

    on = DayField(label=_("The per diem begins on"), required=False)

    def configure_fields(self) -> None:
        if self.subject.per_diem_from:
            self.initial = {"on": self.subject.per_diem_from}
            self.fields["on"].help_text = _("Clear the date if there is no per diem after all.")

    def clean_on(self) -> date | None:
        day: date | None = self.cleaned_data["on"]
        if day == self.subject.per_diem_from:
            raise forms.ValidationError(
                _("That date is already recorded.") if day else _("Enter the date.")
            )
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
        help_text=_("This goes in the history. The family does not see it."),
        error_messages={"required": _("Say what was wrong.")},
    )

    def earliest(self) -> date:
        return min(self.subject.start_date, self.subject.status_since)

    def clean(self) -> dict[str, Any]:
        answers = self.cleaned_data
        if all(answers.get(name) == value for name, value in self.initial.items()):
            raise forms.ValidationError(
                _("You have not changed anything. Change the answer that is wrong.")
            )
        return answers


class CorrectStatusForm(CorrectionForm):
    status = forms.ChoiceField(
        label=_("What the status should be"), choices=Status, widget=forms.RadioSelect
    )
    reason = forms.ChoiceField(
        label=_("Reason"),
        help_text=_("An active or pending agreement does not need a reason."),
        required=False,
    )
    whose_death = WhoseDeathField()
    death_stands = forms.BooleanField(
        label=_("Keep the caregiver on record as having died"),
        help_text=_(
            "If this correction no longer says that the caregiver died, they will be recorded as "
            "alive. Check this box if they did die."
        ),
        required=False,
    )

    field_order = ["status", "reason", "whose_death", "death_stands"]

    def configure_fields(self) -> None:
        super().configure_fields()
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
        if not (store.reported_caregivers_death(agreement) and agreement.caregiver.has_died):
            del self.fields["death_stands"]

    def clean(self) -> dict[str, Any]:
        clean_whose_death(self, self.cleaned_data)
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
    monthly_amount = MoneyField(label=_("What the monthly amount should be"))

    field_order = ["monthly_amount"]

    def earliest(self) -> date:
        return self.subject.start_date

    def configure_fields(self) -> None:
        super().configure_fields()
        amount = formats.plain_money(self.subject.monthly_amount, self.access.policy)
        self.initial = {"monthly_amount": amount, "on": self.subject.terms_since}

    def clean(self) -> dict[str, Any]:
        confirm_amount(self, self.subject.programme, present=self.subject.monthly_amount)
        return super().clean()


def amount_warning(amount: Decimal, program: str, policy: Policy) -> str:
    """Return why this monthly amount must be confirmed, or nothing if it is a plausible one."""
    lowest, highest = policy[Reviews].plausible_amounts(program)
    if lowest <= amount <= highest:
        return ""
    sentence = gettext(
        "%(amount)s is outside the usual range for %(program)s, which is %(lowest)s to "
        "%(highest)s a month. Check the decimal point."
    )
    amounts = {"amount": amount, "lowest": Decimal(lowest), "highest": Decimal(highest)}
    formatted = {name: formats.money(each, policy) for name, each in amounts.items()}
    return sentence % {"program": programme_name(program, policy), **formatted}


def duplicate_warning(others: Sequence[Duplicate]) -> str:
    """Return the warning of a duplicate. It names only agreements that its reader may see."""
    if not (references := [other.reference for other in others if other.is_visible]):
        return gettext(
            "This child and caregiver may already have an agreement, so they could be paid twice."
        )
    sentence = gettext(
        "This looks like the same child and caregiver as %s, so they could be paid twice."
    )
    return sentence % ", ".join(references[:MAX_DUPLICATES_NAMED])


def confirm_amount(form: ActionForm, program: str, *, present: Decimal | None = None) -> None:
    """Ask the person to confirm the form's monthly amount, if it is new and implausible."""
    amount = form.cleaned_data.get("monthly_amount")
    if amount is None or amount == present:
        return
    if warning := amount_warning(amount, program, form.access.policy):
        label = gettext("Confirm %s a month") % formats.money(amount, form.access.policy)
        _require_checkbox(
            form,
            "confirm_amount",
            warning,
            label,
            about=(program, amount.normalize()),
            after="monthly_amount",
        )


def confirm_not_duplicate(form: ActionForm, others: Sequence[Duplicate], *, after: str) -> None:
    """Ask the person to confirm that the agreement is none of these others, if there are any."""
    if others:
        label = gettext("Confirm that this is not a duplicate")
        about = [other.reference for other in others]
        _require_checkbox(
            form, "confirm_duplicate", duplicate_warning(others), label, about=about, after=after
        )


def _require_checkbox(
    form: ActionForm, name: str, warning: str, label: str, *, about: object, after: str
) -> None:
    """Add a box to the form, and refuse the form with the warning until the box is ticked."""
    order = list(form.fields)
    form.fields[name] = forms.BooleanField(label=label, required=False)
    form.order_fields([*order[: order.index(after) + 1], name])
    bind_checkbox(form, name, about=about)
    if name not in form.data:
        form.add_error(name, warning)


def bind_checkbox(form: ActionForm, name: str, *, about: object) -> None:
    """Derive a checkbox's value from `about`, so that a tick for anything else is ignored."""
    value = salted_hmac(name, repr(about), algorithm="sha256").hexdigest()[:16]
    form.fields[name].widget.attrs["value"] = value
    if form.data.get(name) not in (value, "on"):
        cast(dict[str, Any], form.data).pop(name, None)
