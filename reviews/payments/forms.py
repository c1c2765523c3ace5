from typing import Any

from django import forms
from django.utils.translation import gettext_lazy as _

from reviews.payments import reissues
from reviews.payments.calculation import balances
from reviews.payments.codes import Resolution
from workbench.authority.forms import ActionForm
from workbench.forms.fields import CountField, MoneyField, NoteField
from workbench.tables.identifiers import clean_identifier


class ReleaseForm(ActionForm):
    count = CountField(label=_("Number of payments"), min_value=1)
    total = MoneyField(label=_("Total"))


class DisburseForm(ActionForm):
    reference = forms.CharField(
        label=_("The bank's reference (optional)"), max_length=200, required=False
    )


class ReasonForm(ActionForm):
    reason = NoteField(label=_("Reason"))


class WithdrawForm(ReasonForm):
    unpaid = forms.BooleanField(
        label=_("The bank has paid none of this batch, and will not"),
        error_messages={"required": _("Confirm that the bank will pay none of this batch.")},
    )


class ProposalForm(ActionForm):
    resolution = forms.ChoiceField(label=_("Resolution"), widget=forms.RadioSelect)
    payee_id = forms.CharField(
        label=_("Payee id for the reissue"),
        help_text=_("If the bank refused the id, type the corrected one."),
        max_length=60,
        required=False,
    )
    note = NoteField(label=_("Reason"))

    def fit(self) -> None:
        if self.subject.is_return:
            (self.book,) = balances.read([self.subject.pair], self.access.policy)
            self.initial = {"payee_id": self.book.paid_to[1]}
            present = self.book.agreement.caregiver
            if present != self.book.payee:
                self.fields["payee_id"].help_text = _(
                    "This month belongs to a former caregiver. If the bank refused their id, type "
                    "the corrected one. The present caregiver is %(name)s (%(id)s)."
                ) % {"name": present, "id": present.payee_id}
        else:
            del self.fields["payee_id"]
        if self.subject.amount < 0:
            usual = {Resolution.RECOVERY.value: _("Recovery: collect it from the family")}
        elif self.subject.is_return:
            usual = {Resolution.REISSUE.value: _("Reissue: pay it again")}
        else:
            usual = {Resolution.TOP_UP.value: _("Top-up: pay the difference")}
        write_off = {Resolution.WRITE_OFF.value: _("Write-off: no money moves")}
        self.choose("resolution", usual | write_off)

    def clean(self) -> dict[str, Any]:
        answers = self.cleaned_data
        if answers.get("resolution") == Resolution.REISSUE and "payee_id" in answers:
            payee_id = clean_identifier(answers["payee_id"]) or self.book.paid_to[1]
            try:
                answers["payee"] = reissues.payee_with(payee_id, self.book)
            except forms.ValidationError as error:
                self.add_error("payee_id", error)
        return answers
