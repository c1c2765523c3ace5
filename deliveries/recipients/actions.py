from typing import Any, ClassVar

from django.utils.translation import gettext
from django.utils.translation import gettext_lazy as _

from deliveries.recipients import blocks, forms, store, twins, waiting
from deliveries.recipients.models import Recipient
from deliveries.recipients.queries import possible_owners
from workbench.authority.access import AccessContext, Grant
from workbench.authority.actions import Action, FormAction, Outcome
from workbench.authority.actors import ActorKind
from workbench.authority.proofs import Proof
from workbench.authority.refusals import Conflict, NotPermitted
from workbench.authority.roles import Level, Role
from workbench.lazy import StrOrPromise

# What to say when a block on the address keeps a flag from taking the value that was asked for.
OVERRULED = {
    "consent": _(
        "Consent for this address was withdrawn, so notices go by letter until you record it again."
    ),
    "safety_hold": _("They stay on hold, because another record with their address has one."),
}
ONLY_SUPERVISORS = _("Only a supervisor decides who a rehearsal is sent to.")


class Change(FormAction[Recipient]):
    subject = Recipient
    minimum_levels = {Role.CASEWORKER: Level.COUNTY, Role.SUPERVISOR: Level.COUNTY}
    notifies = True
    result: ClassVar[StrOrPromise]

    def lock(self, subject_id: int) -> None:
        twins.lock(Recipient.objects.filter(pk=subject_id))

    def check(self, access: AccessContext, recipient: Recipient, grant: Grant | None) -> None:
        # One sentence for every cause, so that a refusal does not betray a restricted case.
        if not self.is_theirs(access, recipient, grant):
            raise NotPermitted(_("Other staff look after this recipient."))
        if recipient.merged_into_id:
            raise Conflict(_("This record was merged into another. Change that one instead."))

    def is_theirs(self, access: AccessContext, recipient: Recipient, grant: Grant | None) -> bool:
        """Whoever can redirect a restricted case's notices could read them."""
        if grant and grant.role == Role.CASEWORKER and recipient.owner != access.person:
            return False
        restricted = set(
            recipient.ties.filter(case__restricted=True).values_list("case", flat=True)
        )
        return not restricted or not restricted.isdisjoint(access.granted_cases)

    def values(self, proof: Proof, recipient: Recipient, answers: dict[str, Any]) -> dict[str, Any]:
        raise NotImplementedError

    def run(self, proof: Proof, recipient: Recipient, answers: dict[str, Any]) -> Outcome:
        url, values = recipient.get_absolute_url(), self.values(proof, recipient, answers)
        if not store.change(recipient, values, proof=proof, reason=answers.get("reason", "")):
            return Outcome(gettext("%s's details were already so.") % recipient, url)
        told = waiting.settle(recipient, reissue=answers.get("reissue", False), proof=proof)
        overruled = [
            str(why)
            for flag, why in OVERRULED.items()
            if flag in values and getattr(recipient, flag) != values[flag]
        ]
        return Outcome(" ".join([str(self.result) % recipient, *overruled, *told]), url)


class ChangeContact(Change):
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
        return {name: answers[name] for name in store.CONTACT}


class Rename(Change):
    """The name goes to the bank with each payment, so a caseworker cannot change it alone."""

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


class ChangeOwner(Change):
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


class ConfirmAddress(Change):
    code = "recipient.confirm_address"
    label = _("Confirm the address")
    done = _("Address confirmed")
    result = _("%s's address is confirmed.")
    explanation = _(
        "Notices will go to it again. If it is wrong, change their contact details instead."
    )
    form = forms.ConfirmAddressForm
    template = "deliveries/confirm_address.html"

    def check(self, access: AccessContext, recipient: Recipient, grant: Grant | None) -> None:
        super().check(access, recipient, grant)
        if not (recipient.bounced or recipient.returned):
            raise Conflict(_("Nothing has bounced or come back from their present addresses."))

    def values(self, proof: Proof, recipient: Recipient, answers: dict[str, Any]) -> dict[str, Any]:
        return dict.fromkeys(answers["confirmed"], False)


class RecordDeath(Change):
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


class UndoDeath(Change):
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
    """Prepares what waits again, to the same address, when another action has moved the epoch."""

    code = "recipient.renew"
    done = _("Waiting notices renewed")
    subject = Recipient
    open_to: ClassVar[tuple[ActorKind, ...]] = (ActorKind.PERSON,)
    notifies = True


class FollowAddress(Renew):
    """Applies a block on an address to a record that has it, in whichever office that is."""

    code = blocks.FOLLOWING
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
