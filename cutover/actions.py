from typing import Any

from django.urls import reverse
from django.utils.translation import gettext
from django.utils.translation import gettext_lazy as _

import cutover.conditions.built_in  # noqa: F401 (registers them)
from cutover import store
from cutover.conditions import registry
from cutover.models import Release, State
from workbench.authority.actions import FormAction, Outcome
from workbench.authority.actors import ActorKind
from workbench.authority.forms import ActionForm
from workbench.authority.proofs import Proof
from workbench.authority.refusals import Conflict
from workbench.authority.roles import Level, Role
from workbench.authority.standing import Grant, Standing
from workbench.pages.fields import NoteField


class PauseForm(ActionForm):
    reason = NoteField(
        label=_("Reason"),
        help_text=_("Everyone sees it at the top of every page."),
        max_length=300,
        error_messages={"required": _("Say why the workbench is being paused.")},
    )


class ResumeForm(ActionForm):
    note = NoteField(label=_("Note (optional)"), required=False)


class Pause(FormAction[None]):
    code = "cutover.pause"
    label = _("Pause the workbench")
    done = _("Workbench paused")
    explanation = _(
        "Every page, command and worker stops writing and sending. Reading goes on. "
        "An import that is running is undone."
    )
    floors = {Role.RELEASE: Level.STATE}
    open_to = (ActorKind.HOST,)
    form = PauseForm
    admitted = exclusive = ends_imports = is_grave = True

    def run(self, proof: Proof, subject: None, answers: dict[str, Any]) -> Outcome:
        release = store.pause(proof=proof, reason=answers["reason"])
        return Outcome(gettext("The pause has begun, as %s.") % release, reverse("cutover"))


class Resume(FormAction[Release]):
    code = "cutover.resume"
    label = _("Resume")
    done = _("Workbench resumed")
    explanation = _("Writing and sending start again. Forms opened earlier must be checked again.")
    subject = Release
    floors = {Role.RELEASE: Level.STATE}
    form = ResumeForm
    admitted = exclusive = True

    def check(self, standing: Standing, release: Release, grant: Grant | None) -> None:
        if release.state != State.UNDER_WAY:
            raise Conflict(_("This pause has already ended."))
        registry.require(registry.judge(registry.Occasion(release, standing)))

    def run(self, proof: Proof, release: Release, answers: dict[str, Any]) -> Outcome:
        store.reopen(release, is_rollback=False, proof=proof, note=answers["note"])
        message = gettext("The workbench is open again, and %s is over.") % release
        return Outcome(message, reverse("cutover"))
