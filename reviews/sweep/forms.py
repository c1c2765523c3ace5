from typing import Any

from django import forms
from django.utils.translation import gettext_lazy as _

from reviews.sweep.codes import Hold
from workbench.authority.forms import ActionForm
from workbench.forms.fields import CountField, NoteField


class PreviewForm(ActionForm):
    include = forms.MultipleChoiceField(
        label=_("Also include those that are held back because"),
        help_text=_(
            "Leave these unticked unless you have looked into the cases. "
            "An agreement whose findings await approval is never included."
        ),
        choices=[
            (Hold.UNWARNED, Hold.UNWARNED.label),
            (Hold.FINDINGS, _("Findings were returned or withdrawn lately")),
            (Hold.REVIEWED, Hold.REVIEWED.label),
        ],
        required=False,
        widget=forms.CheckboxSelectMultiple,
    )
    reason = NoteField(
        label=_("Why they are included"),
        help_text=_("It goes into each included agreement's history. Name no family here."),
        required=False,
    )

    def clean(self) -> dict[str, Any]:
        answers = self.cleaned_data
        if answers.get("include") and answers.get("reason") == "":
            self.add_error("reason", _("Say why held-back agreements are included."))
        return answers


def _count(label: Any) -> CountField:
    return CountField(label=label, min_value=0, required=False)


class ExecuteForm(ActionForm):
    """Asks for the number of agreements on each leg. Each field is named for its leg."""

    suspend = _count(_("Number to suspend"))
    terminate = _count(_("Number to terminate"))
    handoff = _count(_("Number to hand off"))
