from typing import Any

from django.utils.translation import gettext
from django.utils.translation import gettext_lazy as _

from cutover.dashboard.panels import terms
from cutover.releases import forms, store
from cutover.releases.base import RELEASE_STAFF, OnRelease, outcome
from cutover.releases.models import AHEAD, Release, ReleaseState
from workbench.authority.access import AccessContext, Grant
from workbench.authority.actions import FormAction, Outcome
from workbench.authority.proofs import Proof
from workbench.authority.refusals import Conflict


class Plan(FormAction[None]):
    code = "cutover.plan"
    label = _("Plan a cutover")
    done = _("Cutover planned")
    explanation = _("This makes a draft. Nothing pauses until every owner approves and one starts.")
    minimum_levels = RELEASE_STAFF
    form = forms.PlanForm

    def run(self, proof: Proof, subject: None, answers: dict[str, Any]) -> Outcome:
        release = store.plan(answers, proof=proof)
        return outcome(release, gettext("%s is drafted, for its owners to approve.") % release)


class Edit(OnRelease):
    code = "cutover.edit"
    label = _("Edit the plan")
    done = _("Plan edited")
    explanation = _("Any change voids every approval.")
    form = forms.PlanForm
    states = AHEAD

    def run(self, proof: Proof, release: Release, answers: dict[str, Any]) -> Outcome:
        store.edit(release, answers, proof=proof)
        return self.outcome(release)


class Approve(OnRelease):
    code = "cutover.approve"
    label = _("Approve")
    done = _("Approved by an owner")
    explanation = _("You approve exactly this, with no conditions. Any edit voids your approval.")
    template = "cutover/approve.html"
    states = (*AHEAD, ReleaseState.UNDER_WAY)
    needs_plan = needs_owner = True
    allowed_during_pause = exclusive = (
        True  # The last approval of an extension moves the gate's checkpoint.
    )

    def check(self, access: AccessContext, release: Release, grant: Grant | None) -> None:
        super().check(access, release, grant)
        if access.person not in release.awaited():
            raise Conflict(_("You have approved it as it stands."))

    def context(self, access: AccessContext, release: Release) -> dict[str, Any]:
        return terms(access, release)

    def run(self, proof: Proof, release: Release, answers: dict[str, Any]) -> Outcome:
        store.approve(release, proof=proof)
        if release.awaited():
            return self.outcome(release)
        return outcome(release, gettext("Every owner has approved %s.") % release)


class Abandon(OnRelease):
    code = "cutover.abandon"
    label = _("Abandon")
    done = _("Cutover abandoned")
    explanation = _("It can never be started. Its record stays.")
    form = forms.ReasonForm
    states = AHEAD
    is_grave = True

    def run(self, proof: Proof, release: Release, answers: dict[str, Any]) -> Outcome:
        store.abandon(release, reason=answers["reason"], proof=proof)
        return self.outcome(release)
