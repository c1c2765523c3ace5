from django import forms
from django.utils.translation import gettext_lazy as _

from reviews.payments.codes import Resolution
from workbench.authority.forms import ActionForm
from workbench.pages.fields import CountField, MoneyField, NoteField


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
    note = NoteField(label=_("Reason"))

    def fit(self) -> None:
        if self.subject.amount < 0:
            usual = {Resolution.RECOVERY.value: _("Recovery: the agency gets it back")}
        elif self.subject.is_return:
            usual = {Resolution.REISSUE.value: _("Reissue: pay it again")}
        else:
            usual = {Resolution.TOP_UP.value: _("Top-up: pay the difference")}
        write_off = {Resolution.WRITE_OFF.value: _("Write-off: no money moves")}
        self.choose("resolution", usual | write_off)
