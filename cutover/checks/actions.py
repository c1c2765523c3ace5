from collections import Counter
from typing import Any, ClassVar

from django import forms
from django.utils.translation import gettext
from django.utils.translation import gettext_lazy as _

from cutover.checks import conditions, store
from cutover.checks.results import ConditionContext
from cutover.releases import store as releases
from cutover.releases.base import AmendmentAction, ReleaseAction, outcome
from cutover.releases.forms import ReasonForm
from cutover.releases.models import UPCOMING, Release
from cutover.releases.runbook.forms import PUBLIC_TEXT_HELP, NoteForm, RunbookForm
from cutover.releases.runbook.queries import steps
from workbench.authority.access import AccessContext
from workbench.authority.forms import Outcome
from workbench.authority.proofs import Proof
from workbench.authority.scope import Grant
from workbench.forms.fields import NoteField


class RecoveryForm(RunbookForm):
    recovery_plan = NoteField(
        label=_("Recovery plan"),
        help_text=PUBLIC_TEXT_HELP,
        error_messages={"required": _("Say what went wrong, and what is to be done.")},
    )
    accepted = forms.MultipleChoiceField(
        label=_("Faults in the history to accept (optional)"),
        help_text=_(
            "The history cannot be changed. If you accept a fault, the workbench can resume, and "
            "the report shows the fault."
        ),
        widget=forms.CheckboxSelectMultiple,
        required=False,
    )

    field_order = ["recovery_plan", "accepted"]

    def configure_fields(self) -> None:
        release = self.subject
        self.initial.update(recovery_plan=release.recovery_plan, accepted=release.accepted)
        results = conditions.evaluate(ConditionContext(release, self.access)).values()
        if faults := [(result.fault, result.detail) for result in results if result.fault]:
            self.choose("accepted", faults)
        else:
            del self.fields["accepted"]
        if release.is_planned:
            super().configure_fields()
        else:
            for name in RunbookForm.base_fields:
                del self.fields[name]

    def clean(self) -> dict[str, Any]:
        return super().clean() if self.subject.is_planned else self.cleaned_data


class Recover(AmendmentAction):
    code = "cutover.recover"
    label = _("Write a recovery plan")
    done = _("Recovery plan written")
    explanation = _(
        "It replaces any proposed extension, and every lead must approve it. Steps and checks keep "
        "their results unless you reword them."
    )
    form = RecoveryForm
    needs_owner = True

    def run(self, proof: Proof, release: Release, answers: dict[str, Any]) -> Outcome:
        releases.edit(release, {**answers, "extend_to": None}, proof=proof)
        return self.outcome(release)


class Rehearse(ReleaseAction):
    code = "cutover.rehearse"
    label = _("Rehearse")
    done = _("Rehearsed")
    explanation = _(
        "This records which conditions for resuming are met now. It also verifies the whole "
        "history in the background, which shortens the pause. Nothing is paused."
    )
    states = UPCOMING

    def run(self, proof: Proof, release: Release, answers: dict[str, Any]) -> Outcome:
        results = store.rehearse(release, proof=proof)
        counts = Counter(result.is_met for result in results.values())
        message = gettext("%(release)s is rehearsed: %(met)d of %(all)d conditions are met now.")
        message %= {"release": release, "met": counts[True], "all": len(results)}
        if counts[None]:
            message += " " + gettext("%d cannot be checked yet.") % counts[None]
        return outcome(release, message)


class Reopen(ReleaseAction):
    template = "cutover/reopen.html"
    needs_owner = allowed_during_pause = exclusive = True

    is_rollback: ClassVar[bool]

    def check(self, access: AccessContext, release: Release, grant: Grant | None) -> None:
        super().check(access, release, grant)
        context = ConditionContext(release, access, self.is_rollback)
        conditions.require_met(conditions.evaluate(context))

    def context(self, access: AccessContext, release: Release) -> dict[str, Any]:
        return {"release": release, "undone": [step for step in steps(release) if not step.is_done]}

    def run(self, proof: Proof, release: Release, answers: dict[str, Any]) -> Outcome:
        note = answers["reason" if self.is_rollback else "note"]
        store.reopen(release, is_rollback=self.is_rollback, proof=proof, note=note)
        return outcome(release, gettext("The workbench is open again, and %s is over.") % release)


class Resume(Reopen):
    code = "cutover.resume"
    label = _("Resume")
    done = _("Workbench resumed")
    explanation = _(
        "Staff can save changes again, and notices and payments go out. Anyone who left a form "
        "open must submit it again."
    )
    form = NoteForm
    is_rollback = False


class RollBack(Reopen):
    code = "cutover.roll_back"
    label = _("Roll back")
    done = _("Cutover rolled back")
    explanation = _(
        "This reopens the workbench on the rollback build that is now running. No data is undone, "
        "blocked payments stay blocked, and no API client is retired."
    )
    form = ReasonForm
    is_rollback = needs_plan = is_dangerous = True
