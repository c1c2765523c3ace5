from typing import Any

from django import forms
from django.utils.translation import gettext
from django.utils.translation import gettext_lazy as _

from cutover.inventory import builds
from cutover.inventory.models import Process
from cutover.releases.runbook import queries
from cutover.releases.runbook.models import Evidence
from cutover.releases.runbook.store import PlannedStep
from workbench.authority.forms import ActionForm
from workbench.authority.roles import Role
from workbench.forms.fields import NoteField
from workbench.people.queries import state_holders

MAX_LINES = 100
PUBLIC_TEXT_HELP = _("All staff can read this, so leave out cases and secrets.")
CHECK_FIELDS = {
    "automated": Evidence.AUTOMATED,
    "stand_in": Evidence.STAND_IN,
    "observed": Evidence.OBSERVED,
}


class LinesField(NoteField):
    """This field takes one item to a line, and cleans to a list."""

    def __init__(self, **kwargs: Any) -> None:
        super().__init__(max_length=20_000, **kwargs)

    def prepare_value(self, value: Any) -> Any:
        return "\n".join(value) if isinstance(value, list) else value

    def clean(self, value: Any) -> list[str]:
        lines = [" ".join(line.split()) for line in super().clean(value).split("\n")]
        if len(lines := list(filter(None, lines))) > MAX_LINES:
            raise forms.ValidationError(gettext("Give at most %d lines.") % MAX_LINES)
        return lines


class RunbookForm(ActionForm):
    """This is the part of a plan that a recovery plan can also change."""

    preparation = LinesField(
        label=_("Steps before the pause (optional)"),
        help_text=_(
            "Write one to a line, like the runbook steps below. Only these can be marked as done "
            "before the pause."
        ),
        required=False,
    )
    steps = LinesField(
        label=_("Runbook steps"),
        widget=forms.Textarea(attrs={"rows": 7}),
        error_messages={"required": _("Give at least one step.")},
    )
    automated = LinesField(
        label=_("Checks that an automated test can pass (optional)"),
        help_text=_(
            "Write one check to a line, here and below. You do not need to list the built-in "
            "checks."
        ),
        required=False,
    )
    stand_in = LinesField(
        label=_("Checks that need at least a local stand-in (optional)"), required=False
    )
    observed = LinesField(
        label=_("Checks to be observed in the target environment (optional)"), required=False
    )
    rollback_rule = NoteField(
        label=_("Rollback rule"),
        help_text=_("Say what would make the leads go back to the old build."),
        error_messages={"required": _("Say when to roll back.")},
    )
    builds = LinesField(
        label=_("Rollback builds"),
        help_text=_(
            "List the builds that you could go back to, one to a line, as `workbench status` "
            "prints them. List only reviewed builds."
        ),
        error_messages={"required": _("List at least one build.")},
    )

    def configure_fields(self) -> None:
        self.release_staff = {each.username: each for each in state_holders(Role.RELEASE)}
        self.fields["steps"].help_text = gettext(
            "Write one step to a line, after the username of the person who does it, as in "
            "“%(you)s: Take a backup”. You can name: %(all)s."
        ) % {"you": self.access.person.username, "all": ", ".join(sorted(self.release_staff))}
        if not (release := self.subject):
            self.initial["builds"] = [builds.current()]
            return
        self.initial.update(
            preparation=[], steps=[], rollback_rule=release.rollback_rule, builds=release.builds
        )
        for step in queries.steps(release):
            field = "preparation" if step.is_preparation else "steps"
            self.initial[field].append(f"{step.owner.username}: {step}")
        checks = queries.own_checks(release)
        for name, needs in CHECK_FIELDS.items():
            self.initial[name] = [check.text for check in checks if check.needs == needs]

    def clean_preparation(self) -> list[PlannedStep]:
        return self._steps_in("preparation")

    def clean_steps(self) -> list[PlannedStep]:
        return self._steps_in("steps")

    def _steps_in(self, field: str) -> list[PlannedStep]:
        steps = []
        for line in self.cleaned_data[field]:
            username, _colon, text = (part.strip() for part in line.partition(":"))
            if not text or username.lower() not in self.release_staff:
                raise forms.ValidationError(
                    gettext(
                        "“%s” needs the username of someone with the release role, then a colon, "
                        "then the step."
                    )
                    % line
                )
            steps.append(
                PlannedStep(text, self.release_staff[username.lower()], field == "preparation")
            )
        return steps

    def clean_builds(self) -> list[str]:
        listed = list(dict.fromkeys(line.lower() for line in self.cleaned_data["builds"]))
        for build in listed:
            if len(build) != builds.LENGTH or build.strip("0123456789abcdef"):
                raise forms.ValidationError(
                    gettext("“%(build)s” is not a build. One looks like this: %(example)s.")
                    % {"build": build, "example": builds.current()}
                )
        for process in Process.objects.filter(build__in=listed):
            if process.missing_protections:
                raise forms.ValidationError(process.describe_missing_protections())
        return listed

    def clean(self) -> dict[str, Any]:
        answers = self.cleaned_data
        checks: dict[str, Evidence] = {}
        for name, needs in CHECK_FIELDS.items():
            for text in answers.pop(name, ()):
                if text in checks:
                    self.add_error(name, gettext("The check “%s” is listed twice.") % text)
                checks[text] = needs
        steps = [*answers.pop("preparation", ()), *answers.get("steps", ())]
        return {**answers, "steps": steps, "checks": list(checks.items())}


class NoteForm(ActionForm):
    note = NoteField(label=_("Note (optional)"), help_text=PUBLIC_TEXT_HELP, required=False)


class ResultForm(ActionForm):
    passed = forms.TypedChoiceField(
        label=_("Result"),
        choices=[("yes", _("Passed")), ("no", _("Failed"))],
        coerce=lambda answer: answer == "yes",
        widget=forms.RadioSelect,
        error_messages={"required": _("Say whether it passed.")},
    )
    evidence_class = forms.TypedChoiceField(
        label=_("How it was checked"),
        choices=Evidence.choices,
        coerce=int,
        widget=forms.RadioSelect,
        error_messages={"required": _("Say how it was checked.")},
    )
    evidence = NoteField(
        label=_("Evidence"),
        help_text=PUBLIC_TEXT_HELP,
        error_messages={"required": _("Say what was seen, or where it is kept.")},
    )
