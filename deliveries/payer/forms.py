from typing import Any

from django import forms
from django.utils.translation import gettext_lazy as _

from deliveries.payer.codes import PendingClass
from workbench.authority.forms import ActionForm
from workbench.forms.fields import CountField, MoneyField, NoteField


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


UNCLASSIFIED, QUARANTINED = "unclassified", "quarantined"


class EvidenceForm(ActionForm):
    evidence = NoteField(
        label=_("Evidence"),
        help_text=_("What this rests on. Name no child or caregiver: release staff read this."),
        error_messages={"required": _("Say what this rests on.")},
    )


class ClassifyForm(EvidenceForm):
    field_order: tuple[str, ...] = ("finding", "evidence")

    finding = forms.ChoiceField(
        label=_("Class"),
        widget=forms.RadioSelect,
        choices={
            PendingClass.RECOVERY.value: _("Reconciled recovery: go on once the workbench is open"),
            PendingClass.QUARANTINE.value: _(
                "Quarantine: send nothing until it is classified again"
            ),
        },
    )


class ClassifyManyForm(ClassifyForm):
    field_order = ("which", "finding", "evidence")

    which = forms.ChoiceField(
        label=_("Commands"),
        widget=forms.RadioSelect,
        choices={UNCLASSIFIED: _("All that have no class"), QUARANTINED: _("All in quarantine")},
    )
    count = CountField(
        label=_("How many those are"),
        help_text=_("Type the number above, to confirm it."),
    )
