from datetime import datetime
from typing import Any, cast

from django import forms
from django.utils.translation import gettext
from django.utils.translation import gettext_lazy as _

from cutover.conditions import registry
from cutover.releases.forms import MomentField, ReasonForm
from cutover.releases.models import LONGEST_WAIT
from cutover.runbook.forms import READ_BY_ALL, RunbookForm
from workbench.authority.forms import ActionForm
from workbench.authority.models import Person
from workbench.authority.roles import Role
from workbench.forms.fields import NoteField
from workbench.people.queries import state_holders
from workbench.ui import formats


class ExtensionForm(ReasonForm):
    extend_to = MomentField(label=_("New checkpoint"), help_text=_("At most four hours from now."))

    field_order = ["extend_to"]

    def clean_extend_to(self) -> datetime:
        wanted: datetime = self.cleaned_data["extend_to"]
        now, policy = self.access.now, self.access.policy
        if wanted <= (earliest := max(now, self.subject.checkpoint_at)):
            words = gettext("The new checkpoint must be later than %s.")
            raise forms.ValidationError(words % formats.instant(earliest, policy))
        if wanted > now + LONGEST_WAIT:
            words = gettext("The new checkpoint can be no later than %s, four hours from now.")
            raise forms.ValidationError(words % formats.instant(now + LONGEST_WAIT, policy))
        return wanted


class RecoveryForm(RunbookForm):
    recovery_plan = NoteField(
        label=_("Recovery plan"),
        help_text=READ_BY_ALL,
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
        judged = registry.judge(registry.Occasion(release, self.access))
        if faults := [(found.fault, found.detail) for _each, found in judged if found.fault]:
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


class ReplacementForm(ActionForm):
    absent = forms.ModelChoiceField(
        Person.objects.none(),
        label=_("Owner who is absent"),
        widget=forms.RadioSelect,
        error_messages={"required": _("Choose the owner to replace.")},
    )
    successor = forms.ModelChoiceField(
        Person.objects.none(),
        label=_("Who takes their place"),
        widget=forms.RadioSelect,
        error_messages={"required": _("Choose who takes their place.")},
    )
    reason = ReasonForm.base_fields["reason"]

    def fit(self) -> None:
        """Never another owner, so that the number of people who must agree cannot fall."""
        owners = self.subject.owners.all()
        others = state_holders(Role.RELEASE).exclude(pk__in=owners)
        for name, people in (("absent", owners), ("successor", others)):
            field = cast("forms.ModelChoiceField[Person]", self.fields[name])
            field.queryset = people.order_by("name")
