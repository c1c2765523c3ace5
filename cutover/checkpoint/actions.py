from typing import Any

from django.utils.translation import gettext
from django.utils.translation import gettext_lazy as _

from cutover.checkpoint import forms
from cutover.releases import store
from cutover.releases.base import OnRelease, outcome
from cutover.releases.models import Release
from cutover.runbook.queries import steps
from cutover.runbook.store import PlannedStep
from workbench.authority.access import AccessContext, Grant
from workbench.authority.actions import Action, Outcome
from workbench.authority.actors import ActorKind
from workbench.authority.proofs import Proof
from workbench.authority.refusals import Conflict
from workbench.authority.roles import Role
from workbench.people.queries import state_holders


class Amendment(OnRelease):
    """An edit of the record under way. One that has no owners needs nobody's approval."""

    allowed_during_pause = True

    def outcome(self, release: Release) -> Outcome:
        if not release.is_planned:
            return outcome(release, gettext("%s is changed.") % release)
        return outcome(release, gettext("%s is changed. Every owner must approve it.") % release)


class Extend(Amendment):
    code = "cutover.extend"
    label = _("Extend the checkpoint")
    done = _("Extension proposed")
    explanation = _("In a planned cutover, the checkpoint moves once every owner has approved.")
    form = forms.ExtensionForm
    needs_owner = exclusive = True

    def run(self, proof: Proof, release: Release, answers: dict[str, Any]) -> Outcome:
        terms = {"extend_to": answers["extend_to"]}
        store.edit(release, terms, proof=proof, reason=answers["reason"])
        return self.outcome(release)


class Recover(Amendment):
    code = "cutover.recover"
    label = _("Write a recovery plan")
    done = _("Recovery plan written")
    explanation = _(
        "It takes the place of any proposed extension, and every owner must approve it. "
        "Steps and checks whose words stay the same keep what is recorded of them."
    )
    form = forms.RecoveryForm
    needs_owner = True

    def run(self, proof: Proof, release: Release, answers: dict[str, Any]) -> Outcome:
        store.edit(release, {**answers, "extend_to": None}, proof=proof)
        return self.outcome(release)


class Replace(Amendment):
    """Open to anyone with the role, since every owner may be absent."""

    code = "cutover.replace"
    label = _("Replace an owner")
    done = _("Owner replaced")
    explanation = _("Their unfinished steps pass on too. Every owner must then approve again.")
    form = forms.ReplacementForm
    needs_plan = True

    def check(self, access: AccessContext, release: Release, grant: Grant | None) -> None:
        super().check(access, release, grant)
        if not state_holders(Role.RELEASE).exclude(pk__in=release.owners.all()).exists():
            raise Conflict(
                _(
                    "Everyone with the release role is already an owner. An administrator can "
                    "give it to someone else, and so can the host, with `workbench appoint`."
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


class Alert(Action[Release]):
    code = "cutover.alert"
    done = _("Overdue alert")
    subject = Release
    open_to = (ActorKind.SYSTEM,)
    allowed_during_pause = True
