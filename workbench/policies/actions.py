from dataclasses import replace
from typing import Any

from django.utils.translation import gettext
from django.utils.translation import gettext_lazy as _

from workbench.authority import rules
from workbench.authority.access import AccessContext
from workbench.authority.actions import ACTIONS, S
from workbench.authority.forms import FormAction, Outcome
from workbench.authority.models import PolicyVersion
from workbench.authority.proofs import Proof
from workbench.authority.refusals import Conflict, Invalid, NotPermitted
from workbench.authority.roles import Level, Role
from workbench.authority.scope import Grant
from workbench.people.forms import ReasonForm
from workbench.policies import queries, store
from workbench.policies.forms import ProposalForm, fault_messages
from workbench.policies.previews import version_context


class ProposalAction(FormAction[S]):
    done = _("Policy proposed")
    explanation = _("You will see what differs and its effect. Nothing changes until you publish.")
    minimum_levels = {Role.ADMINISTRATOR: Level.STATE}
    form = ProposalForm
    template = "policies/editor.html"


class Propose(ProposalAction[None]):
    code = "policy.propose"
    label = _("Propose a change")

    def run(self, proof: Proof, subject: None, answers: dict[str, Any]) -> Outcome:
        version = store.propose(answers["text"], proof=proof)
        message = gettext("%s is proposed, and not yet in force.") % version
        return Outcome(message, version.get_absolute_url())


class Revise(ProposalAction[PolicyVersion]):
    """Propose a text that starts from another version. If that is an open proposal, withdraw it."""

    code = "policy.revise"
    label = _("Propose from this version")
    subject = PolicyVersion

    def check(self, access: AccessContext, version: PolicyVersion, grant: Grant | None) -> None:
        rules.authorize(access, ACTIONS[Propose.code], None)

    def run(self, proof: Proof, version: PolicyVersion, answers: dict[str, Any]) -> Outcome:
        if queries.open_proposals(proof.access).contains(version):
            store.withdraw(version, proof=proof, reason="")
        return Propose().run(proof.transaction.prove(code=Propose.code), None, answers)


class DecisionAction(FormAction[PolicyVersion]):
    subject = PolicyVersion
    minimum_levels = {Role.ADMINISTRATOR: Level.STATE}
    form = ReasonForm

    def check(self, access: AccessContext, version: PolicyVersion, grant: Grant | None) -> None:
        if version.parent_id != access.policy.version:
            raise Conflict(_("This version was not written from the policy that is now in force."))
        if not queries.open_proposals(access).contains(version):
            raise Conflict(_("This proposal was withdrawn."))


class Withdraw(DecisionAction):
    code = "policy.withdraw"
    label = _("Withdraw")
    done = _("Proposal withdrawn")
    explanation = _("Its text is kept, but nobody can publish it.")
    success_message = _("%s is withdrawn.")

    def change(self, proof: Proof, version: PolicyVersion, answers: dict[str, Any]) -> None:
        store.withdraw(version, proof=proof, reason=answers["reason"])


class Publish(DecisionAction):
    code = "policy.publish"
    label = _("Publish")
    done = _("Policy published")
    explanation = _("It applies at once. Forms that are open must be checked again.")
    success_message = _("%s is in force.")
    template = "policies/version.html"
    exclusive = True

    def check(self, access: AccessContext, version: PolicyVersion, grant: Grant | None) -> None:
        super().check(access, version, grant)
        if queries.is_own_proposal(access, version) and (gains := _actions_gained(access, version)):
            sentence = _("Your proposal gives you %s, so another administrator must publish it.")
            raise NotPermitted(sentence % ", ".join(gains))

    def context(self, access: AccessContext, version: PolicyVersion) -> dict[str, Any]:
        return version_context(access, version)

    def change(self, proof: Proof, version: PolicyVersion, answers: dict[str, Any]) -> None:
        if faults := fault_messages(version.text, proof.access):  # Records may have changed since.
            raise Invalid(" ".join(faults))
        store.publish(version, proof=proof, reason=answers["reason"])


def _actions_gained(access: AccessContext, version: PolicyVersion) -> list[str]:
    """Return the actions that publishing this version would open to this person's own grants.

    Administrators may take back what is theirs by default, or a lone one could never add a second.
    """
    if_published = replace(access, policy=queries.as_policy(version))
    return [
        code
        for code, action in sorted(ACTIONS.items())
        if any(
            not (grant.role == Role.ADMINISTRATOR and grant.role in action.minimum_levels)
            for grant in {*rules.grants_for(if_published, code)} - {*rules.grants_for(access, code)}
        )
    ]
