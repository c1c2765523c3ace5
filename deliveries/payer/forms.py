from typing import Any

from django import forms
from django.utils.translation import gettext_lazy as _

from workbench.authority.forms import ActionForm
from workbench.forms.fields import MoneyField, NoteField


class CloseForm(ActionForm):
    finding = forms.ChoiceField(
        label=_("What the payer says"),
        widget=forms.RadioSelect,
        choices={
            "unpaid": _("It has not paid this: let the payment be released again"),
            "paid": _("It has paid this amount to this payee: count the payment as disbursed"),
            "other": _("It has paid this payee another amount: count that amount instead"),
        },
    )
    amount = MoneyField(label=_("The other amount, if there is one"), required=False)
    reason = NoteField(label=_("How you know"))

    def clean(self) -> dict[str, Any]:
        answers = self.cleaned_data
        if "finding" in answers and "amount" in answers:
            if answers["finding"] != "other" and answers["amount"] is not None:
                self.add_error(
                    "amount", _("Leave this blank, or choose that it paid another amount.")
                )
            elif answers["finding"] == "other" and not answers["amount"]:
                self.add_error("amount", _("Give the amount that the payer paid."))
        return answers
