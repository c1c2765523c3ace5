from django import forms
from django.utils.translation import gettext_lazy as _

from workbench.authority.forms import ActionForm
from workbench.forms.fields import CountField, MoneyField, NoteField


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
