from datetime import date
from decimal import Decimal
from typing import Any

from django import forms
from django.utils.translation import gettext_lazy as _

from reviews.payments.forms import ReasonForm
from reviews.payments.models import Adjustment
from workbench.authority.forms import ActionForm
from workbench.forms.fields import DayField, MoneyField, require_between
from workbench.ui import formats


class RepaymentForm(ActionForm):
    """Asks how much of a recovery has been repaid, which may be nothing."""

    subject: Adjustment

    amount = MoneyField(label=_("Amount repaid"))
    received_on = DayField(label=_("Date received"))
    reference = forms.CharField(
        label=_("Check or deposit number (optional)"), max_length=200, required=False
    )

    def fit(self) -> None:
        self.initial = {"received_on": self.access.today}

    def clean_amount(self) -> Decimal:
        amount: Decimal = self.cleaned_data["amount"]
        # Money can arrive after a recovery has lapsed, so the limit is what was approved.
        if amount > (most := self.subject.size - self.subject.collected):
            message = _("Only %s of this recovery has no receipt yet.")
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
                message = _("A receipt with this number and amount is already recorded.")
                self.add_error("reference", message)
        return answers


class CancelReceiptForm(ReasonForm):
    subject: Adjustment

    receipt = forms.TypedChoiceField(label=_("Receipt"), coerce=int, widget=forms.RadioSelect)

    field_order = ["receipt"]

    def fit(self) -> None:
        policy, choices = self.access.policy, {}
        for each in self.subject.live_receipts:
            parts = formats.money(each.amount, policy), formats.day(each.received_on, policy)
            choices[each.pk] = " · ".join(filter(None, map(str, (*parts, each.reference))))
        self.choose("receipt", choices)
