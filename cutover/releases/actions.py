from typing import Any

from django.utils.translation import gettext
from django.utils.translation import gettext_lazy as _

from cutover.releases import forms, store
from cutover.releases.base import FLOORS, OnRelease, outcome
from cutover.releases.models import AHEAD, Release, State
from cutover.room.panels import terms
from workbench.authority.actions import FormAction, Outcome
from workbench.authority.proofs import Proof
from workbench.authority.refusals import Conflict
from workbench.authority.standing import Grant, Standing


class Plan(FormAction[None]):
    code = "cutover.plan"
    label = _("Plan a cutover")
    done = _("Cutover planned")
    explanation = _("This makes a draft. Nothing pauses until every owner approves and one starts.")
    floors = FLOORS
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
    states = (*AHEAD, State.UNDER_WAY)
    needs_plan = needs_owner = True
    admitted = exclusive = True  # The last approval of an extension moves the gate's checkpoint.

    def check(self, standing: Standing, release: Release, grant: Grant | None) -> None:
        super().check(standing, release, grant)
        if standing.person not in release.awaited():
            raise Conflict(_("You have approved it as it stands."))

    def context(self, standing: Standing, release: Release) -> dict[str, Any]:
        return terms(standing, release)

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
