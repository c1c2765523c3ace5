from django import forms
from django.utils.translation import gettext_lazy as _

from deliveries.payer.codes import PendingClass
from workbench.authority.forms import ActionForm
from workbench.forms.fields import CountField, NoteField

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
