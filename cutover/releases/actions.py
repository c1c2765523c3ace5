from typing import Any

from django.utils.translation import gettext
from django.utils.translation import gettext_lazy as _

from cutover.releases import forms, journal_check, store
from cutover.releases.base import RELEASE_STAFF, AmendmentAction, ReleaseAction, outcome
from cutover.releases.models import UPCOMING, Release, ReleaseState
from cutover.releases.queries import plan_context
from cutover.releases.runbook.queries import steps
from cutover.releases.runbook.store import PlannedStep
from workbench.authority.access import AccessContext
from workbench.authority.actions import Action
from workbench.authority.actors import ActorKind
from workbench.authority.forms import FormAction, Outcome
from workbench.authority.proofs import Proof
from workbench.authority.refusals import Conflict, Paused
from workbench.authority.roles import Role
from workbench.authority.scope import Grant
from workbench.people.queries import state_holders
from workbench.ui import formats


class Plan(FormAction[None]):
    code = "cutover.plan"
    label = _("Plan a cutover")
    done = _("Cutover planned")
    explanation = _(
        "This makes a draft. Nothing pauses until every lead approves it and one of them starts it."
    )
    minimum_levels = RELEASE_STAFF
    form = forms.PlanForm

    def run(self, proof: Proof, subject: None, answers: dict[str, Any]) -> Outcome:
        release = store.plan(answers, proof=proof)
        return outcome(release, gettext("%s is a draft. Its leads must approve it.") % release)


class Edit(ReleaseAction):
    code = "cutover.edit"
    label = _("Edit the plan")
    done = _("Plan edited")
    explanation = _("After any change, every lead must approve the plan again.")
    form = forms.PlanForm
    states = UPCOMING

    def run(self, proof: Proof, release: Release, answers: dict[str, Any]) -> Outcome:
        store.edit(release, answers, proof=proof)
        return self.outcome(release)


class Approve(ReleaseAction):
    code = "cutover.approve"
    label = _("Approve")
    done = _("Plan approved")
    explanation = _(
        "You approve the plan exactly as shown. If anyone edits it, you must approve it again."
    )
    template = "cutover/approve.html"
    states = (*UPCOMING, ReleaseState.UNDER_WAY)
    needs_plan = needs_owner = True
    # The last approval of an extension moves the gate's checkpoint.
    allowed_during_pause = exclusive = True

    def check(self, access: AccessContext, release: Release, grant: Grant | None) -> None:
        super().check(access, release, grant)
        if access.person not in release.awaited():
            raise Conflict(_("You have already approved this version."))

    def context(self, access: AccessContext, release: Release) -> dict[str, Any]:
        return plan_context(access, release)

    def run(self, proof: Proof, release: Release, answers: dict[str, Any]) -> Outcome:
        store.approve(release, proof=proof)
        if release.awaited():
            return self.outcome(release)
        return outcome(release, gettext("Every lead has approved %s.") % release)


class Abandon(ReleaseAction):
    code = "cutover.abandon"
    label = _("Abandon")
    done = _("Cutover abandoned")
    explanation = _("It can never be started. Its record stays.")
    form = forms.ReasonForm
    states = UPCOMING
    is_dangerous = True

    def run(self, proof: Proof, release: Release, answers: dict[str, Any]) -> Outcome:
        store.abandon(release, reason=answers["reason"], proof=proof)
        return self.outcome(release)


PAUSE_EXPLANATION = _(
    "Nobody can save changes, and no notice or payment goes out. Staff can still read everything. "
    "An import that is running is undone."
)


class Pause(FormAction[None]):
    code = "cutover.pause"
    label = _("Pause the workbench")
    done = _("Workbench paused")
    explanation = PAUSE_EXPLANATION
    minimum_levels = RELEASE_STAFF
    open_to = (ActorKind.HOST,)
    form = forms.PauseForm
    allowed_during_pause = exclusive = ends_imports = is_dangerous = True

    def run(self, proof: Proof, subject: None, answers: dict[str, Any]) -> Outcome:
        release = store.pause(proof=proof, reason=answers["reason"])
        if proof.access.gate.paused:
            return outcome(release, gettext("The workbench was already paused, for %s.") % release)
        return outcome(release, gettext("The pause has begun, as %s.") % release)


class Start(ReleaseAction):
    code = "cutover.start"
    label = _("Start the cutover")
    done = _("Cutover started")
    explanation = PAUSE_EXPLANATION
    template = "cutover/approve.html"
    states = (ReleaseState.APPROVED,)
    needs_owner = exclusive = ends_imports = is_dangerous = True
    allowed_during_pause = True  # It goes on writing once it has closed the gate.

    def check(self, access: AccessContext, release: Release, grant: Grant | None) -> None:
        super().check(access, release, grant)
        if access.gate.paused:
            raise Paused(
                _("The workbench is already paused. Only one release can be under way at a time.")
            )
        if access.now < release.cutover_at:
            when = formats.instant(release.cutover_at, access.policy)
            raise Conflict(gettext("It is approved for %s. To start sooner, edit it.") % when)
        if access.now >= release.checkpoint_at:
            raise Conflict(_("Its checkpoint has passed. Edit it to give a new time."))
        if release.notice_ends_on and access.today > release.notice_ends_on:
            raise Conflict(_("Its notice period has ended. Edit it to give a new one."))
        if owner := release.owner_without_role():
            raise Conflict(
                gettext("%s no longer has the release role. Edit the plan's leads.") % owner
            )

    def context(self, access: AccessContext, release: Release) -> dict[str, Any]:
        return plan_context(access, release)

    def run(self, proof: Proof, release: Release, answers: dict[str, Any]) -> Outcome:
        store.start(release, proof=proof)
        return outcome(release, gettext("The pause has begun, as %s.") % release)


class Extend(AmendmentAction):
    code = "cutover.extend"
    label = _("Extend the checkpoint")
    done = _("Extension proposed")
    explanation = _("In a planned cutover, the checkpoint moves once every lead has approved.")
    form = forms.ExtensionForm
    needs_owner = exclusive = True

    def run(self, proof: Proof, release: Release, answers: dict[str, Any]) -> Outcome:
        terms = {"extend_to": answers["extend_to"]}
        store.edit(release, terms, proof=proof, reason=answers["reason"])
        return self.outcome(release)


class Replace(AmendmentAction):
    """Anyone with the release role may do this, because every owner may be absent."""

    code = "cutover.replace"
    label = _("Replace a lead")
    done = _("Lead replaced")
    explanation = _(
        "The new lead takes over their unfinished steps. Every lead must then approve again."
    )
    form = forms.ReplacementForm
    needs_plan = True

    def check(self, access: AccessContext, release: Release, grant: Grant | None) -> None:
        super().check(access, release, grant)
        if not state_holders(Role.RELEASE).exclude(pk__in=release.owners.all()).exists():
            raise Conflict(
                _(
                    "Everyone with the release role is already a lead. Ask an administrator to "
                    "give the role to someone else, or run `workbench appoint` on the server."
                )
            )

    def run(self, proof: Proof, release: Release, answers: dict[str, Any]) -> Outcome:
        absent, successor = answers["absent"], answers["successor"]
        terms = {
            "owners": [successor if each == absent else each for each in release.owned_by],
            "steps": [
                PlannedStep(
                    step.text,
                    successor if step.owner == absent and not step.is_done else step.owner,
                    step.is_preparation,
                )
                for step in steps(release)
            ],
        }
        store.edit(release, terms, proof=proof, reason=answers["reason"])
        return self.outcome(release)


class SendAlert(Action[Release]):
    code = "cutover.alert"
    done = _("Overdue alert")
    subject = Release
    open_to = (ActorKind.SYSTEM,)
    allowed_during_pause = True


class Verify(ReleaseAction):
    code = "cutover.verify"
    label = _("Verify the history")
    done = _("History check started")
    explanation = _(
        "This checks in the background that nobody has altered the history. In an emergency pause, "
        "it checks only the entries since the pause began."
    )
    states = (*UPCOMING, ReleaseState.UNDER_WAY)
    allowed_during_pause = True

    def check(self, access: AccessContext, release: Release, grant: Grant | None) -> None:
        super().check(access, release, grant)
        if (run := journal_check.newest_run(release)) and run.is_alive(access.now):
            raise Conflict(_("The history is being verified."))

    def run(self, proof: Proof, release: Release, answers: dict[str, Any]) -> Outcome:
        journal_check.request_run(release, since=release.mark, proof=proof)
        proof.record(release)
        return self.outcome(release)


class ReportProgress(Action[Release]):
    code = "cutover.report"
    done = _("History check finished")
    subject = Release
    open_to = (ActorKind.SYSTEM,)
    allowed_during_pause = True
