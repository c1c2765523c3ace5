from dataclasses import replace
from typing import Any, ClassVar

from django.utils.translation import gettext
from django.utils.translation import gettext_lazy as _

from workbench.authority import rules
from workbench.authority.access import AccessContext
from workbench.authority.actions import ACTIONS, S
from workbench.authority.actors import ActorKind
from workbench.authority.forms import FormAction, Outcome
from workbench.authority.models import PolicyVersion
from workbench.authority.proofs import Proof
from workbench.authority.refusals import Conflict, Invalid, NotPermitted
from workbench.authority.roles import Level, Role
from workbench.authority.scope import Grant
from workbench.people.forms import ReasonForm
from workbench.policies import editing, queries, store, upgrades
from workbench.policies.forms import ProposalForm, fault_messages
from workbench.policies.previews import draft_context, version_context
from workbench.policies.text_forms import AgencyNameForm, TextsForm, WordingForm


class ProposalAction(FormAction[S]):
    done = _("Policy proposed")
    explanation = _(
        "Saving makes a proposal for you to check. Nothing changes until you publish it."
    )
    minimum_levels = {Role.ADMINISTRATOR: Level.STATE}
    form = ProposalForm
    template = "policies/editor.html"


class Propose(ProposalAction[None]):
    code = "policy.propose"
    label = _("Edit the whole policy")

    def run(self, proof: Proof, subject: None, answers: dict[str, Any]) -> Outcome:
        version = store.propose(answers["text"], proof=proof)
        message = gettext("%s is saved as a proposal. Check it, then publish it.") % version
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


class EditTexts(FormAction[None]):
    """Propose new texts, on top of this person's open proposal, which is then withdrawn."""

    done = ProposalAction.done
    explanation = ProposalAction.explanation
    open_to = (ActorKind.PERSON,)  # `check` narrows this to those who may propose.
    form: ClassVar[type[TextsForm]]

    def check(self, access: AccessContext, subject: None, grant: Grant | None) -> None:
        rules.authorize(access, ACTIONS[Propose.code], None)

    def pinned_text(self, access: AccessContext, subject: None) -> str:
        draft = queries.own_open_proposal(access)
        return str(draft.pk if draft else access.policy.version)

    def context(self, access: AccessContext, subject: None) -> dict[str, Any]:
        return draft_context(access)

    def run(self, proof: Proof, subject: None, answers: dict[str, Any]) -> Outcome:
        access = proof.access
        form = self.form(answers, access=access, subject=None)
        if not (form.is_valid() and form.changes()):
            raise Invalid(_("You have not changed anything."))
        text = upgrades.editable_text(form.draft or access.gate.policy, access.gate.policy)
        for name, value in form.changes().items():
            text = editing.set_value(text, form.settings[name], value)
        if faults := fault_messages(text, access):
            raise Invalid(" ".join(faults))
        if form.draft:
            revising = proof.transaction.prove(form.draft, code=Revise.code)
            return Revise().run(revising, form.draft, {"text": text})
        return Propose().run(proof.transaction.prove(code=Propose.code), None, {"text": text})


class NameAgency(EditTexts):
    code = "policy.name_agency"
    label = _("Name your agency")
    form = AgencyNameForm
    template = "policies/editor.html"


class Reword(EditTexts):
    code = "policy.reword"
    label = _("Edit notice wording")
    form = WordingForm
    template = "policies/wording.html"


class DecisionAction(FormAction[PolicyVersion]):
    subject = PolicyVersion
    minimum_levels = {Role.ADMINISTRATOR: Level.STATE}
    form = ReasonForm

    def check(self, access: AccessContext, version: PolicyVersion, grant: Grant | None) -> None:
        if version.parent_id != access.policy.version:
            raise Conflict(_("Another version was published after this one was proposed."))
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
    explanation = _(
        "It takes effect at once. Anyone who has a form open will be asked to check it again."
    )
    success_message = _("%s is in force.")
    template = "policies/version.html"
    exclusive = True

    def check(self, access: AccessContext, version: PolicyVersion, grant: Grant | None) -> None:
        super().check(access, version, grant)
        is_own = queries.own_proposals(access).contains(version)
        if is_own and (gains := _actions_gained(access, version)):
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
