from typing import Any, ClassVar

from django.utils.translation import gettext
from django.utils.translation import gettext_lazy as _

from deliveries.recipients import forms, store, waiting
from deliveries.recipients.models import Recipient
from deliveries.recipients.queries import possible_owners
from workbench.authority.actions import Action, FormAction, Outcome
from workbench.authority.actors import ActorKind
from workbench.authority.forms import ActionForm
from workbench.authority.proofs import Proof
from workbench.authority.refusals import Conflict, NotPermitted
from workbench.authority.roles import Level, Role
from workbench.authority.standing import Grant, Standing
from workbench.locale.lazy import StrOrPromise


class Change(FormAction[Recipient]):
    subject = Recipient
    floors = {Role.CASEWORKER: Level.COUNTY, Role.SUPERVISOR: Level.COUNTY}
    notifies = True
    result: ClassVar[StrOrPromise]

    def check(self, standing: Standing, recipient: Recipient, grant: Grant | None) -> None:
        # One sentence for every cause, so that a refusal does not betray a restricted case.
        if not self.is_theirs(standing, recipient, grant):
            raise NotPermitted(_("Other staff look after this recipient."))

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
        return Outcome(" ".join([str(self.result) % recipient, *told]), url)


class ChangeContact(Change):
    code = "recipient.change"
    label = _("Change contact details")
    done = _("Contact details changed")
    result = _("%s's details are changed.")
    form = forms.ContactForm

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
        if getattr(recipient, self.flag) == self.to:
            raise Conflict(_("That is already so."))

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
    explanation = _("Nothing more goes by email or Telegram. Their notices go by letter instead.")
    form = forms.ConsentForm
    flag, to = "consent", False


class GiveConsent(Switch):
    code = "recipient.give_consent"
    label = _("Record consent")
    done = _("Consent given")
    result = _("%s's consent is recorded.")
    explanation = _("Their notices will go by their preferred channel.")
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
        "waiting notices are cancelled, and no message to them can be approved."
    )
    flag, to = "safety_hold", True


class ClearHold(Switch):
    code = "recipient.clear_hold"
    label = _("Clear the safety hold")
    done = _("Safety hold cleared")
    result = _("%s's safety hold is cleared.")
    explanation = Enable.explanation
    flag, to = "safety_hold", False


class MarkTest(Switch):
    code = "recipient.mark_test"
    label = _("Mark as a test recipient")
    done = _("Marked as a test recipient")
    result = _("%s is a test recipient.")
    explanation = _(
        "A test recipient is sent to even while a channel is in rehearsal. "
        "Mark only a record whose address is your agency's own."
    )
    form = forms.ReissueForm
    flag, to = "is_test", True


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
