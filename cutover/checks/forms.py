from typing import Any

from django import forms
from django.utils.translation import gettext_lazy as _

from cutover.checks import conditions
from cutover.checks.results import ConditionContext
from cutover.releases.runbook.forms import PUBLIC_TEXT_HELP, RunbookForm
from workbench.forms.fields import NoteField


class RecoveryForm(RunbookForm):
    recovery_plan = NoteField(
        label=_("Recovery plan"),
        help_text=PUBLIC_TEXT_HELP,
        error_messages={"required": _("Say what went wrong, and what is to be done.")},
    )
    accepted = forms.MultipleChoiceField(
        label=_("Faults in the journal to reopen with (optional)"),
        help_text=_("History cannot be mended. The check stays, and the report shows the fault."),
        widget=forms.CheckboxSelectMultiple,
        required=False,
    )

    field_order = ["recovery_plan", "accepted"]

    def fit(self) -> None:
        release = self.subject
        self.initial.update(recovery_plan=release.recovery_plan, accepted=release.accepted)
        results = conditions.evaluate(ConditionContext(release, self.access)).values()
        if faults := [(result.fault, result.detail) for result in results if result.fault]:
            self.choose("accepted", faults)
        else:
            del self.fields["accepted"]
        if release.is_planned:
            super().fit()
        else:
            for name in RunbookForm.base_fields:
                del self.fields[name]

    def clean(self) -> dict[str, Any]:
        return super().clean() if self.subject.is_planned else self.cleaned_data
