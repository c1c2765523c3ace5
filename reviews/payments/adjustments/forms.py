from typing import Any

from django import forms
from django.utils.translation import gettext_lazy as _

from reviews.payments.adjustments import reissues
from reviews.payments.calculation import balances
from reviews.payments.codes import Resolution
from workbench.authority.forms import ActionForm
from workbench.forms.fields import NoteField
from workbench.tables.identifiers import clean_identifier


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
            self.balance = balances.read_one(self.subject.month_key, self.access.policy)
            self.initial = {"payee_id": self.balance.payee.payee_id}
            present = self.balance.agreement.caregiver
            if present != self.balance.caregiver:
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
            payee_id = clean_identifier(answers["payee_id"]) or self.balance.payee.payee_id
            try:
                answers["payee"] = reissues.payee_with_id(payee_id, self.balance)
            except forms.ValidationError as error:
                self.add_error("payee_id", error)
        return answers
