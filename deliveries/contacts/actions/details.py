"""The actions that change a recipient's details, and those that other changes set off."""

from typing import Any, ClassVar

from django.utils.translation import gettext_lazy as _

from deliveries.contacts import blocks, forms, store
from deliveries.contacts.actions.base import ONLY_SUPERVISORS, RecipientAction
from deliveries.recipients.models import Recipient
from deliveries.recipients.queries import possible_owners
from workbench.authority.access import AccessContext
from workbench.authority.actions import Action
from workbench.authority.actors import ActorKind
from workbench.authority.proofs import Proof
from workbench.authority.refusals import Conflict, NotPermitted
from workbench.authority.roles import Level, Role
from workbench.authority.scope import Grant


class ChangeContact(RecipientAction):
    code = "recipient.change"
    label = _("Change contact details")
    done = _("Contact details changed")
    result = _("%s's details are changed.")
    form = forms.ContactForm

    def check(self, access: AccessContext, recipient: Recipient, grant: Grant | None) -> None:
        super().check(access, recipient, grant)
        if recipient.is_test and grant and grant.role == Role.CASEWORKER:
            raise NotPermitted(ONLY_SUPERVISORS)

    def values(self, proof: Proof, recipient: Recipient, answers: dict[str, Any]) -> dict[str, Any]:
        return {name: answers[name] for name in store.CONTACT_FIELDS}


class Rename(RecipientAction):
    """Corrects the name. It goes to the bank with each payment, so it needs a supervisor."""

    code = "recipient.rename"
    label = _("Correct the name")
    done = _("Recipient's name corrected")
    result = _("The name is now %s.")
    explanation = _(
        "For the same person under another name or spelling. To pay someone else, change the "
        "agreement's caregiver. Payments and notices that are already prepared keep the old name."
    )
    minimum_levels = {Role.SUPERVISOR: Level.COUNTY}
    form = forms.NameForm

    def values(self, proof: Proof, recipient: Recipient, answers: dict[str, Any]) -> dict[str, Any]:
        return {"name": answers["name"]}


class ChangeOwner(RecipientAction):
    code = "recipient.change_owner"
    label = _("Change owner")
    done = _("Recipient's owner changed")
    result = _("%s has a new owner.")
    explanation = _("The owner is the member of staff who answers for this person's details.")
    form = forms.OwnerForm

    def values(self, proof: Proof, recipient: Recipient, answers: dict[str, Any]) -> dict[str, Any]:
        if chosen := possible_owners(proof.access, recipient).get(answers["owner"]):
            return chosen
        raise Conflict(_("That person can no longer work on this recipient's cases."))


class ConfirmAddress(RecipientAction):
    code = "recipient.confirm_address"
    label = _("Confirm the address")
    done = _("Address confirmed")
    result = _("%s's address is confirmed.")
    explanation = _(
        "Notices will go to it again. If it is wrong, change their contact details instead."
    )
    form = forms.ConfirmAddressForm
    template = "contacts/confirm_address.html"

    def check(self, access: AccessContext, recipient: Recipient, grant: Grant | None) -> None:
        super().check(access, recipient, grant)
        if not (recipient.bounced or recipient.returned):
            raise Conflict(_("Nothing has bounced or come back from their present addresses."))

    def values(self, proof: Proof, recipient: Recipient, answers: dict[str, Any]) -> dict[str, Any]:
        return dict.fromkeys(answers["confirmed"], False)


class RecordDeath(RecipientAction):
    code = "recipient.record_death"
    label = _("Record their death")
    done = _("Death recorded")
    result = _("%s's death is recorded.")
    explanation = _(
        "Nothing more is addressed to them, on any agreement, and waiting notices are cancelled. "
        "This stops no payment: end each of their agreements, or change its caregiver."
    )
    minimum_levels = {Role.SUPERVISOR: Level.COUNTY}
    form = forms.DeathForm
    allowed_during_pause = is_dangerous = True

    def values(self, proof: Proof, recipient: Recipient, answers: dict[str, Any]) -> dict[str, Any]:
        return {"death": answers["death"]}


class UndoDeath(RecipientAction):
    code = "recipient.undo_death"
    label = _("Record that they are alive")
    done = _("Recorded as alive")
    result = _("%s is recorded as alive.")
    explanation = _("What was cancelled meanwhile can be reissued from Needs attention.")
    minimum_levels = {Role.SUPERVISOR: Level.COUNTY}
    form = forms.ReasonForm

    def check(self, access: AccessContext, recipient: Recipient, grant: Grant | None) -> None:
        super().check(access, recipient, grant)
        if not recipient.death:
            raise Conflict(_("That is already so."))

    def values(self, proof: Proof, recipient: Recipient, answers: dict[str, Any]) -> dict[str, Any]:
        return {"death": ""}


class Renew(Action[Recipient]):
    """Reissues waiting notices to the same address, after another action changed the epoch."""

    code = "recipient.renew"
    done = _("Waiting notices renewed")
    subject = Recipient
    open_to: ClassVar[tuple[ActorKind, ...]] = (ActorKind.PERSON,)
    notifies = True


class FollowAddress(Renew):
    """Applies a block on an address to a record that has it, in whichever office that is."""

    code = blocks.FOLLOW_ADDRESS
    done = _("Updated to match what was recorded about this address")
    open_to = (ActorKind.PERSON, ActorKind.SYSTEM)


class FollowDecision(Renew):
    """Records on the caregiver what a decision on their agreement says about their death."""

    code = "recipient.follow_decision"
    done = _("Changed by a decision on an agreement")


class FollowMerge(Renew):
    """Closes the duplicate record in a merge."""

    code = "recipient.follow_merge"
    done = _("Merged into another record")
