"""The actions by which staff change a recipient."""

from typing import Any, ClassVar

from django.utils.translation import gettext
from django.utils.translation import gettext_lazy as _

from deliveries.contacts import forms, store
from deliveries.ledger import recipient_changes
from deliveries.recipients import queries
from deliveries.recipients.models import BlockCause, Recipient
from workbench.authority.access import AccessContext
from workbench.authority.forms import ActionForm, FormAction, Outcome
from workbench.authority.proofs import Proof
from workbench.authority.refusals import Conflict, NotPermitted
from workbench.authority.roles import Level, Role
from workbench.authority.scope import Grant

# What to say when a block on the address keeps a flag from taking the value that was asked for.
OVERRULED = {
    "consent": _(
        "Consent for this address was withdrawn, so notices go by letter until you record it again."
    ),
    "safety_hold": _("They stay on hold, because another record with their address has one."),
}

ONLY_SUPERVISORS = _("Only a supervisor can choose the test recipients.")


class RecipientAction(FormAction[Recipient]):
    """Changes a recipient's fields, and then cancels or reissues their waiting notices."""

    subject = Recipient
    minimum_levels = {Role.CASEWORKER: Level.COUNTY, Role.SUPERVISOR: Level.COUNTY}
    notifies = True
    field_names: ClassVar[tuple[str, ...]]  # The fields that take their values from the form.

    def lock(self, subject_id: int) -> None:
        queries.lock_with_others(Recipient.objects.filter(pk=subject_id))

    def check(self, access: AccessContext, recipient: Recipient, grant: Grant | None) -> None:
        # One sentence for every cause, so that a refusal does not betray a restricted case.
        if not self.is_theirs(access, recipient, grant):
            raise NotPermitted(_("Someone else is this recipient's staff contact."))
        if recipient.merged_into_id:
            raise Conflict(_("This record was merged into another. Change that one instead."))

    def is_theirs(self, access: AccessContext, recipient: Recipient, grant: Grant | None) -> bool:
        """Return whether this person may change the recipient.

        A restricted case needs its own grant, since whoever can redirect notices can read them.
        """
        if grant and grant.role == Role.CASEWORKER and recipient.owner != access.person:
            return False
        restricted = recipient.ties.filter(case__restricted=True).values_list("case", flat=True)
        return not restricted or not access.granted_cases.isdisjoint(restricted)

    def values(self, proof: Proof, recipient: Recipient, answers: dict[str, Any]) -> dict[str, Any]:
        """Return the new value of each field to change."""
        return {name: answers[name] for name in self.field_names}

    def run(self, proof: Proof, recipient: Recipient, answers: dict[str, Any]) -> Outcome:
        url, values = recipient.get_absolute_url(), self.values(proof, recipient, answers)
        if not store.change(recipient, values, proof=proof, reason=answers.get("reason", "")):
            return Outcome(gettext("Nothing was changed for %s.") % recipient, url)
        about_notices = recipient_changes.cancel_and_report(
            recipient, reissue=answers.get("reissue", False), proof=proof
        )
        overruled = [
            str(why)
            for flag, why in OVERRULED.items()
            if flag in values and getattr(recipient, flag) != values[flag]
        ]
        done = str(self.success_message) % recipient
        return Outcome(" ".join([done, *overruled, *about_notices]), url)


class ChangeContact(RecipientAction):
    code = "recipient.change"
    label = _("Change contact details")
    done = _("Contact details changed")
    success_message = _("%s's details are changed.")
    form = forms.ContactForm
    field_names = store.CONTACT_FIELDS

    def check(self, access: AccessContext, recipient: Recipient, grant: Grant | None) -> None:
        super().check(access, recipient, grant)
        if recipient.is_test and grant and grant.role == Role.CASEWORKER:
            raise NotPermitted(ONLY_SUPERVISORS)


class Rename(RecipientAction):
    """Corrects the name. It goes to the bank with each payment, so it needs a supervisor."""

    code = "recipient.rename"
    label = _("Correct the name")
    done = _("Recipient's name corrected")
    success_message = _("The name is now %s.")
    explanation = _(
        "Use this if the same person has a new name or spelling. To pay someone else, change the "
        "agreement's caregiver. Payments and notices that already exist keep the old name."
    )
    minimum_levels = {Role.SUPERVISOR: Level.COUNTY}
    form = forms.NameForm
    field_names = ("name",)


class ChangeOwner(RecipientAction):
    code = "recipient.change_owner"
    label = _("Change the staff contact")
    done = _("Staff contact changed")
    success_message = _("%s has a new staff contact.")
    explanation = _("The staff contact keeps this person's details up to date.")
    form = forms.OwnerForm

    def values(self, proof: Proof, recipient: Recipient, answers: dict[str, Any]) -> dict[str, Any]:
        if chosen := queries.possible_owners(proof.access, recipient).get(answers["owner"]):
            return chosen
        raise Conflict(_("That person can no longer work on this recipient's cases."))


class ConfirmAddress(RecipientAction):
    code = "recipient.confirm_address"
    label = _("Confirm the address")
    done = _("Address confirmed")
    success_message = _("%s's address is confirmed.")
    explanation = _(
        "Notices will go to it again. If it is wrong, change their contact details instead."
    )
    form = forms.ConfirmAddressForm
    template = "contacts/confirm_address.html"

    def check(self, access: AccessContext, recipient: Recipient, grant: Grant | None) -> None:
        super().check(access, recipient, grant)
        if not (recipient.bounced or recipient.returned):
            raise Conflict(_("Nothing has bounced or come back from their current addresses."))

    def values(self, proof: Proof, recipient: Recipient, answers: dict[str, Any]) -> dict[str, Any]:
        return dict.fromkeys(answers["confirmed"], False)


class RecordDeath(RecipientAction):
    code = "recipient.record_death"
    label = _("Record their death")
    done = _("Death recorded")
    success_message = _("%s's death is recorded.")
    explanation = _(
        "Nothing more is addressed to them, on any agreement, and waiting notices are canceled. "
        "This does not stop payments. To do that, end each of their agreements or change its "
        "caregiver."
    )
    minimum_levels = {Role.SUPERVISOR: Level.COUNTY}
    form = forms.DeathForm
    field_names = ("death",)
    allowed_during_pause = is_dangerous = True


class SetFlag(RecipientAction):
    flag: ClassVar[str]
    value: ClassVar[bool | str]
    form: ClassVar[type[ActionForm]] = forms.ReasonForm

    def check(self, access: AccessContext, recipient: Recipient, grant: Grant | None) -> None:
        super().check(access, recipient, grant)
        if self.is_already_so(recipient):
            raise Conflict(_("That is already recorded."))

    def is_already_so(self, recipient: Recipient) -> bool:
        return bool(getattr(recipient, self.flag) == self.value)

    def values(self, proof: Proof, recipient: Recipient, answers: dict[str, Any]) -> dict[str, Any]:
        return {self.flag: self.value}


class Restrict(SetFlag):
    """Only stops notices, so it is allowed during a pause and to the staff of any of the cases."""

    allowed_during_pause = is_dangerous = True

    def is_theirs(self, access: AccessContext, recipient: Recipient, grant: Grant | None) -> bool:
        return (
            (grant is not None and grant.role != Role.CASEWORKER)
            or recipient.owner == access.person
            or recipient.cases_for(access).filter(owner=access.person).exists()
        )

    def run(self, proof: Proof, recipient: Recipient, answers: dict[str, Any]) -> Outcome:
        if getattr(recipient, self.flag) != self.value:
            return super().run(proof, recipient, answers)
        store.block_addresses(recipient, self.flag, proof=proof, reason=answers["reason"])
        return Outcome(str(self.success_message) % recipient, recipient.get_absolute_url())


class WithdrawConsent(Restrict):
    code = "recipient.withdraw_consent"
    label = _("Withdraw consent")
    done = _("Consent withdrawn")
    success_message = _("%s's consent is withdrawn.")
    explanation = _(
        "Nothing more goes to this email address or Telegram chat, for any record that has it. "
        "Notices go by letter instead."
    )
    form = forms.ConsentForm
    flag, value = "consent", False

    def is_already_so(self, recipient: Recipient) -> bool:
        """Look at the address too, since they may have consented on another record with it."""
        if recipient.consent:
            return False
        return not recipient.address or queries.blocks_on(recipient, BlockCause.WITHDRAWAL).exists()


class GiveConsent(SetFlag):
    code = "recipient.give_consent"
    label = _("Record consent")
    done = _("Consent recorded")
    success_message = _("%s's consent is recorded.")
    explanation = _(
        "Their notices will go by their preferred channel, even if consent for this address was "
        "withdrawn before. Record it only if they told you themselves."
    )
    form = forms.ConsentForm
    flag, value = "consent", True


class Disable(Restrict):
    code = "recipient.disable"
    label = _("Disable")
    done = _("Recipient disabled")
    success_message = _("%s is disabled.")
    explanation = _("Nothing more is sent to them, and waiting notices are canceled.")
    flag, value = "enabled", False


class Enable(SetFlag):
    code = "recipient.enable"
    label = _("Enable")
    done = _("Recipient enabled")
    success_message = _("%s is enabled.")
    explanation = _("A supervisor can send canceled notices again from Needs attention.")
    flag, value = "enabled", True


class PlaceHold(Restrict):
    code = "recipient.place_hold"
    label = _("Place a safety hold")
    done = _("Safety hold placed")
    success_message = _("%s is on a safety hold.")
    explanation = _(
        "Use this when contact could put someone at risk. Nothing is sent to them, waiting notices "
        "are canceled, and no message to them can be approved. The hold also covers every other "
        "record with their email address, chat or mailing address."
    )
    flag, value = "safety_hold", True

    def is_already_so(self, recipient: Recipient) -> bool:
        """Ignore a hold that comes from a shared address, since their own would outlast it."""
        return recipient.safety_hold and queries.has_own_hold(recipient)


class ClearHold(SetFlag):
    code = "recipient.clear_hold"
    label = _("Clear the safety hold")
    done = _("Safety hold cleared")
    success_message = _("%s's safety hold is cleared.")
    explanation = Enable.explanation
    flag, value = "safety_hold", False

    def check(self, access: AccessContext, recipient: Recipient, grant: Grant | None) -> None:
        super().check(access, recipient, grant)
        if queries.is_held_through_another(recipient) and not queries.has_own_hold(recipient):
            raise Conflict(
                _("The hold was placed on another record with this address. Clear it there.")
            )


class MarkTest(SetFlag):
    code = "recipient.mark_test"
    label = _("Mark as a test recipient")
    done = _("Marked as a test recipient")
    success_message = _("%s is a test recipient.")
    explanation = _(
        "A test recipient gets notices even while a channel is in rehearsal. Mark a record only if "
        "its address belongs to your agency."
    )
    minimum_levels = {Role.SUPERVISOR: Level.COUNTY}
    form = forms.MarkTestForm
    template = "contacts/mark_test.html"
    flag, value = "is_test", True

    def check(self, access: AccessContext, recipient: Recipient, grant: Grant | None) -> None:
        super().check(access, recipient, grant)
        # A policy that an earlier version stored still names caseworkers.
        if grant and grant.role == Role.CASEWORKER:
            raise NotPermitted(ONLY_SUPERVISORS)
        if why := queries.why_real(recipient):
            raise Conflict(gettext("They cannot be a test recipient. %s") % why)


class UnmarkTest(SetFlag):
    code = "recipient.unmark_test"
    label = _("Mark as a real recipient")
    done = _("Marked as a real recipient")
    success_message = _("%s is no longer a test recipient.")
    explanation = _("Their notices will wait while a channel is in rehearsal.")
    form = forms.ReissueForm
    flag, value = "is_test", False


class UndoDeath(SetFlag):
    code = "recipient.undo_death"
    label = _("Record that they are alive")
    done = _("Recorded as alive")
    success_message = _("%s is recorded as alive.")
    explanation = _("A supervisor can send canceled notices again from Needs attention.")
    minimum_levels = {Role.SUPERVISOR: Level.COUNTY}
    flag, value = "death", ""
