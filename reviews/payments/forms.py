from datetime import date
from decimal import Decimal
from typing import Any

from django import forms
from django.utils.translation import gettext_lazy as _

from reviews.payments.calculation import balances
from reviews.payments.codes import Resolution
from reviews.payments.models import Adjustment
from workbench.authority.forms import ActionForm
from workbench.forms.fields import CountField, DayField, MoneyField, NoteField, require_between
from workbench.tables.identifiers import clean_identifier
from workbench.ui import formats


class ReasonForm(ActionForm):
    reason = NoteField(label=_("Reason"))


class ReleaseForm(ActionForm):
    count = CountField(label=_("Number of payments"), min_value=1)
    total = MoneyField(label=_("Total"))


class DisburseForm(ActionForm):
    reference = forms.CharField(
        label=_("The bank's reference (optional)"), max_length=200, required=False
    )


class WithdrawForm(ReasonForm):
    unpaid = forms.BooleanField(
        label=_("The bank has paid none of this batch, and will not"),
        error_messages={"required": _("Confirm that the bank will pay none of this batch.")},
    )


class ProposalForm(ActionForm):
    resolution = forms.ChoiceField(label=_("Resolution"), widget=forms.RadioSelect)
    payee_id = forms.CharField(
        label=_("Payee ID to pay again"),
        help_text=_("If the bank refused the ID, type the corrected one."),
        max_length=60,
        required=False,
    )
    note = NoteField(label=_("Reason"))

    def configure_fields(self) -> None:
        if self.subject.is_return:
            self.balance = balances.read_one(self.subject.month_key, self.access.policy)
            self.initial = {"payee_id": self.balance.payee.payee_id}
            present = self.balance.agreement.caregiver
            if present != self.balance.caregiver:
                self.fields["payee_id"].help_text = _(
                    "This month belongs to a former caregiver. If the bank refused their ID, type "
                    "the corrected one. The current caregiver is %(name)s (%(id)s)."
                ) % {"name": present, "id": present.payee_id}
        else:
            del self.fields["payee_id"]
        if self.subject.amount < 0:
            usual = {Resolution.RECOVERY.value: _("Recovery: collect it from the family")}
        elif self.subject.is_return:
            usual = {Resolution.REISSUE.value: _("Pay again: send a replacement payment")}
        else:
            usual = {Resolution.TOP_UP.value: _("Top-up: pay the difference")}
        write_off = {Resolution.WRITE_OFF.value: _("Write-off: no money moves")}
        self.choose("resolution", usual | write_off)

    def clean(self) -> dict[str, Any]:
        answers = self.cleaned_data
        if answers.get("resolution") == Resolution.REISSUE and "payee_id" in answers:
            payee_id = clean_identifier(answers["payee_id"]) or self.balance.payee.payee_id
            try:
                answers["payee"] = self.balance.payee_with_id(payee_id)
            except forms.ValidationError as error:
                self.add_error("payee_id", error)
        return answers


class RepaymentForm(ActionForm):
    """Asks how much of a recovery has been repaid, which may be nothing."""

    subject: Adjustment

    amount = MoneyField(label=_("Amount repaid"))
    received_on = DayField(label=_("Date received"))
    reference = forms.CharField(
        label=_("Check or deposit number (optional)"), max_length=200, required=False
    )

    def configure_fields(self) -> None:
        self.initial = {"received_on": self.access.today}

    def clean_amount(self) -> Decimal:
        amount: Decimal = self.cleaned_data["amount"]
        # Money can arrive after a recovery has lapsed, so the limit is what was approved.
        if amount > (most := self.subject.size - self.subject.collected):
            message = _("Only %s of this recovery has not been repaid.")
            raise forms.ValidationError(message % formats.money(most, self.access.policy))
        return amount

    def clean_received_on(self) -> date:
        day: date = self.cleaned_data["received_on"]
        require_between(day, self.subject.month, self.access.today)
        return day


class ReceiptForm(RepaymentForm):
    def clean_amount(self) -> Decimal:
        if not (amount := super().clean_amount()):
            raise forms.ValidationError(_("Give an amount above zero."))
        return amount

    def clean(self) -> dict[str, Any]:
        answers = self.cleaned_data
        if answers.get("reference") and "amount" in answers:
            same = {"reference__iexact": answers["reference"], "amount": answers["amount"]}
            if self.subject.live_receipts.filter(**same).exists():
                message = _("A repayment with this number and amount is already recorded.")
                self.add_error("reference", message)
        return answers


class CancelReceiptForm(ReasonForm):
    subject: Adjustment

    receipt = forms.TypedChoiceField(label=_("Repayment"), coerce=int, widget=forms.RadioSelect)

    field_order = ["receipt"]

    def configure_fields(self) -> None:
        policy, choices = self.access.policy, {}
        for each in self.subject.live_receipts:
            parts = formats.money(each.amount, policy), formats.day(each.received_on, policy)
            choices[each.pk] = " · ".join(filter(None, map(str, (*parts, each.reference))))
        self.choose("receipt", choices)
