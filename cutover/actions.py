"""The actions that close and open the gate. The imports register each topic's own."""

from typing import Any, ClassVar

from django.utils.translation import gettext
from django.utils.translation import gettext_lazy as _

import cutover.checkpoint.actions
import cutover.checkpoint.conditions
import cutover.conditions.actions
import cutover.conditions.built_in
import cutover.releases.actions
import cutover.runbook.actions
import cutover.runbook.conditions
import cutover.verifying.actions
import cutover.verifying.conditions  # noqa: F401
from cutover import store
from cutover.conditions import registry
from cutover.dashboard.panels import terms
from cutover.releases.base import RELEASE_STAFF, OnRelease, outcome
from cutover.releases.forms import PauseForm, ReasonForm
from cutover.releases.models import Release, ReleaseState
from cutover.runbook.forms import NoteForm
from cutover.runbook.queries import steps
from workbench.authority.access import AccessContext, Grant
from workbench.authority.actions import FormAction, Outcome
from workbench.authority.actors import ActorKind
from workbench.authority.proofs import Proof
from workbench.authority.refusals import Conflict, Paused
from workbench.ui import formats

STOPS_EVERYONE = _(
    "Every page, command and worker stops writing and sending. Reading goes on. "
    "An import that is running is undone."
)


class Pause(FormAction[None]):
    code = "cutover.pause"
    label = _("Pause the workbench")
    done = _("Workbench paused")
    explanation = STOPS_EVERYONE
    minimum_levels = RELEASE_STAFF
    open_to = (ActorKind.HOST,)
    form = PauseForm
    allowed_during_pause = exclusive = ends_imports = is_grave = True

    def run(self, proof: Proof, subject: None, answers: dict[str, Any]) -> Outcome:
        release = store.pause(proof=proof, reason=answers["reason"])
        if proof.access.gate.paused:
            return outcome(release, gettext("You joined the pause under way, %s.") % release)
        return outcome(release, gettext("The pause has begun, as %s.") % release)


class Start(OnRelease):
    code = "cutover.start"
    label = _("Start the cutover")
    done = _("Cutover started")
    explanation = STOPS_EVERYONE
    template = "cutover/approve.html"
    states = (ReleaseState.APPROVED,)
    needs_owner = exclusive = ends_imports = is_grave = True
    allowed_during_pause = True  # It goes on writing once it has closed the gate.

    def check(self, access: AccessContext, release: Release, grant: Grant | None) -> None:
        super().check(access, release, grant)
        if access.gate.paused:
            raise Paused(_("The workbench is paused already. One release is under way at a time."))
        if access.now < release.cutover_at:
            when = formats.instant(release.cutover_at, access.policy)
            raise Conflict(gettext("It is approved for %s. To start sooner, edit it.") % when)
        if access.now >= release.checkpoint_at:
            raise Conflict(_("Its checkpoint has passed. Edit it to give a new time."))
        if release.notice_ends_on and access.today > release.notice_ends_on:
            raise Conflict(_("Its notice period has ended. Edit it to give a new one."))
        if gone := release.departed():
            raise Conflict(gettext("%s no longer has the release role. Edit its owners.") % gone)

    def context(self, access: AccessContext, release: Release) -> dict[str, Any]:
        return terms(access, release)

    def run(self, proof: Proof, release: Release, answers: dict[str, Any]) -> Outcome:
        store.start(release, proof=proof)
        return outcome(release, gettext("The pause has begun, as %s.") % release)


class Reopen(OnRelease):
    template = "cutover/reopen.html"
    needs_owner = allowed_during_pause = exclusive = True

    is_rollback: ClassVar[bool]

    def check(self, access: AccessContext, release: Release, grant: Grant | None) -> None:
        super().check(access, release, grant)
        registry.require(registry.judge(registry.Occasion(release, access, self.is_rollback)))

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
    explanation = _("Writing and sending start again. Forms opened earlier must be checked again.")
    form = NoteForm
    is_rollback = False


class RollBack(Reopen):
    code = "cutover.roll_back"
    label = _("Roll back")
    done = _("Cutover rolled back")
    explanation = _(
        "This reopens the workbench on the listed build that is now running. It undoes no data, "
        "clears no fence or quarantine, and retires no client."
    )
    form = ReasonForm
    is_rollback = needs_plan = is_grave = True
