from typing import Any, ClassVar

from django.utils.translation import gettext
from django.utils.translation import gettext_lazy as _

from deliveries.recipients import blocks, forms, store, twins, waiting
from deliveries.recipients.models import Cause, Recipient
from deliveries.recipients.queries import possible_owners, why_real
from workbench.authority.actions import Action, FormAction, Outcome
from workbench.authority.actors import ActorKind
from workbench.authority.forms import ActionForm
from workbench.authority.proofs import Proof
from workbench.authority.refusals import Conflict, NotPermitted
from workbench.authority.roles import Level, Role
from workbench.authority.standing import Grant, Standing
from workbench.locale.lazy import StrOrPromise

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
    floors = {Role.CASEWORKER: Level.COUNTY, Role.SUPERVISOR: Level.COUNTY}
    notifies = True
    result: ClassVar[StrOrPromise]

    def check(self, standing: Standing, recipient: Recipient, grant: Grant | None) -> None:
        # One sentence for every cause, so that a refusal does not betray a restricted case.
        if not self.is_theirs(standing, recipient, grant):
            raise NotPermitted(_("Other staff look after this recipient."))
        if recipient.merged_into_id:
            raise Conflict(_("This record was merged into another. Change that one instead."))

    def is_theirs(self, standing: Standing, recipient: Recipient, grant: Grant | None) -> bool:
        """Whoever can redirect a restricted case's notices could read them."""
        if grant and grant.role == Role.CASEWORKER and recipient.owner != standing.person:
            return False
        restricted = set(
            recipient.ties.filter(case__restricted=True).values_list("case", flat=True)
        )
        return not restricted or not restricted.isdisjoint(standing.granted_cases)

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

    def check(self, standing: Standing, recipient: Recipient, grant: Grant | None) -> None:
        super().check(standing, recipient, grant)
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
    floors = {Role.SUPERVISOR: Level.COUNTY}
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
        if chosen := possible_owners(proof.standing, recipient).get(answers["owner"]):
            return chosen
        raise Conflict(_("That person can no longer work on this recipient's cases."))


class Switch(Change):
    """Sets one flag one way."""

    flag: ClassVar[str]
    to: ClassVar[bool]
    form: ClassVar[type[ActionForm]] = forms.ReasonForm

    def check(self, standing: Standing, recipient: Recipient, grant: Grant | None) -> None:
        super().check(standing, recipient, grant)
        if self.is_already_so(recipient):
            raise Conflict(_("That is already so."))

    def is_already_so(self, recipient: Recipient) -> bool:
        return bool(getattr(recipient, self.flag) == self.to)

    def values(self, proof: Proof, recipient: Recipient, answers: dict[str, Any]) -> dict[str, Any]:
        return {self.flag: self.to}


class Stop(Switch):
    """It only takes authority away, so it waits neither for a pause to end nor for the owner."""

    admitted = is_grave = True

    def is_theirs(self, standing: Standing, recipient: Recipient, grant: Grant | None) -> bool:
        return (
            (grant is not None and grant.role != Role.CASEWORKER)
            or recipient.owner == standing.person
            or recipient.cases_for(standing).filter(owner=standing.person).exists()
        )


class WithdrawConsent(Stop):
    code = "recipient.withdraw_consent"
    label = _("Withdraw consent")
    done = _("Consent withdrawn")
    result = _("%s's consent is withdrawn.")
    explanation = _(
        "Nothing more goes to this email address or Telegram chat, for any record that has it. "
        "Notices go by letter instead."
    )
    form = forms.ConsentForm
    flag, to = "consent", False

    def is_already_so(self, recipient: Recipient) -> bool:
        """Someone who never consented on this record may have done so on a twin."""
        if recipient.consent:
            return False
        return not recipient.address or twins.blocks_on(recipient, Cause.WITHDRAWAL).exists()

    def run(self, proof: Proof, recipient: Recipient, answers: dict[str, Any]) -> Outcome:
        if recipient.consent:
            return super().run(proof, recipient, answers)
        blocks.withdraw_for_twins(recipient, proof=proof, reason=answers["reason"])
        return Outcome(str(self.result) % recipient, recipient.get_absolute_url())


class GiveConsent(Switch):
    code = "recipient.give_consent"
    label = _("Record consent")
    done = _("Consent given")
    result = _("%s's consent is recorded.")
    explanation = _(
        "Their notices will go by their preferred channel. This ends any withdrawal of consent "
        "for the address, so record it only on their own word."
    )
    form = forms.ConsentForm
    flag, to = "consent", True


class Disable(Stop):
    code = "recipient.disable"
    label = _("Disable")
    done = _("Recipient disabled")
    result = _("%s is disabled.")
    explanation = _("Nothing goes to them on any channel, and waiting notices are cancelled.")
    flag, to = "enabled", False


class Enable(Switch):
    code = "recipient.enable"
    label = _("Enable")
    done = _("Recipient enabled")
    result = _("%s is enabled.")
    explanation = _("What was cancelled meanwhile can be reissued from Needs attention.")
    flag, to = "enabled", True


class PlaceHold(Stop):
    code = "recipient.place_hold"
    label = _("Place a safety hold")
    done = _("Safety hold placed")
    result = _("%s is on a safety hold.")
    explanation = _(
        "For when contact could put someone at risk. Nothing goes to them on any channel, "
        "waiting notices are cancelled, and no message to them can be approved. "
        "Every other record with their email address, chat or postal address is held too."
    )
    flag, to = "safety_hold", True

    def is_already_so(self, recipient: Recipient) -> bool:
        """A hold of their own outlasts the one that they have from a twin."""
        return recipient.safety_hold and twins.has_own_hold(recipient)

    def run(self, proof: Proof, recipient: Recipient, answers: dict[str, Any]) -> Outcome:
        if not recipient.safety_hold:
            return super().run(proof, recipient, answers)
        blocks.keep_hold(recipient, proof=proof, reason=answers["reason"])
        return Outcome(str(self.result) % recipient, recipient.get_absolute_url())


class ClearHold(Switch):
    code = "recipient.clear_hold"
    label = _("Clear the safety hold")
    done = _("Safety hold cleared")
    result = _("%s's safety hold is cleared.")
    explanation = Enable.explanation
    flag, to = "safety_hold", False

    def check(self, standing: Standing, recipient: Recipient, grant: Grant | None) -> None:
        super().check(standing, recipient, grant)
        if twins.is_held_by_a_twin(recipient) and not twins.has_own_hold(recipient):
            raise Conflict(
                _("The hold was placed on another record with this address, and is cleared there.")
            )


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

    def check(self, standing: Standing, recipient: Recipient, grant: Grant | None) -> None:
        super().check(standing, recipient, grant)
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
    floors = {Role.SUPERVISOR: Level.COUNTY}
    form = forms.DeathForm
    is_grave = True

    def values(self, proof: Proof, recipient: Recipient, answers: dict[str, Any]) -> dict[str, Any]:
        return {"death": answers["death"]}


class UndoDeath(Change):
    code = "recipient.undo_death"
    label = _("Record that they are alive")
    done = _("Recorded as alive")
    result = _("%s is recorded as alive.")
    explanation = Enable.explanation
    floors = {Role.SUPERVISOR: Level.COUNTY}
    form = forms.ReasonForm

    def check(self, standing: Standing, recipient: Recipient, grant: Grant | None) -> None:
        super().check(standing, recipient, grant)
        if not recipient.death:
            raise Conflict(_("That is already so."))

    def values(self, proof: Proof, recipient: Recipient, answers: dict[str, Any]) -> dict[str, Any]:
        return {"death": ""}


class MarkTest(Switch):
    code = "recipient.mark_test"
    label = _("Mark as a test recipient")
    done = _("Marked as a test recipient")
    result = _("%s is a test recipient.")
    explanation = _(
        "A test recipient is sent to even while a channel is in rehearsal. "
        "Mark only a record whose address is your agency's own."
    )
    floors = {Role.SUPERVISOR: Level.COUNTY}
    form = forms.MarkTestForm
    template = "deliveries/mark_test.html"
    flag, to = "is_test", True

    def check(self, standing: Standing, recipient: Recipient, grant: Grant | None) -> None:
        super().check(standing, recipient, grant)
        # A policy that an earlier version stored still names caseworkers.
        if grant and grant.role == Role.CASEWORKER:
            raise NotPermitted(ONLY_SUPERVISORS)
        if why := why_real(recipient):
            raise Conflict(gettext("They cannot be a test recipient. %s") % why)


class UnmarkTest(Switch):
    code = "recipient.unmark_test"
    label = _("Mark as a real recipient")
    done = _("Marked as a real recipient")
    result = _("%s is no longer a test recipient.")
    explanation = _("Their notices will wait while a channel is in rehearsal.")
    form = forms.ReissueForm
    flag, to = "is_test", False


class Renew(Action[Recipient]):
    """Prepares what waits again, to the same address, when another action has moved the epoch."""

    code = "recipient.renew"
    done = _("Waiting notices renewed")
    subject = Recipient
    open_to = (ActorKind.PERSON,)
    notifies = True


class FollowAddress(Renew):
    """Applies a block on an address to a record that has it, in whichever office that is."""

    code = blocks.FOLLOWING
    done = _("Changed by what is known of their address")


class FollowDecision(Renew):
    """Records on the caregiver what a decision on their agreement says about their death."""

    code = "recipient.follow_decision"
    done = _("Changed by a decision on an agreement")


class FollowMerge(Renew):
    """Closes the duplicate record in a merge."""

    code = "recipient.follow_merge"
    done = _("Merged into another record")
