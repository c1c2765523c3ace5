"""The actions that turn one of a recipient's flags on or off."""

from typing import Any, ClassVar

from django.utils.translation import gettext
from django.utils.translation import gettext_lazy as _

from deliveries.contacts import blocks, forms
from deliveries.contacts.actions.base import ONLY_SUPERVISORS, RecipientAction
from deliveries.recipients.models import BlockCause, Recipient
from deliveries.recipients.queries import blocks_on, has_own_hold, is_held_through_another, why_real
from workbench.authority.access import AccessContext
from workbench.authority.actions import Outcome
from workbench.authority.forms import ActionForm
from workbench.authority.proofs import Proof
from workbench.authority.refusals import Conflict, NotPermitted
from workbench.authority.roles import Level, Role
from workbench.authority.scope import Grant


class SetFlag(RecipientAction):
    """Sets one flag to one value."""

    flag: ClassVar[str]
    value: ClassVar[bool]
    form: ClassVar[type[ActionForm]] = forms.ReasonForm

    def check(self, access: AccessContext, recipient: Recipient, grant: Grant | None) -> None:
        super().check(access, recipient, grant)
        if self.is_already_so(recipient):
            raise Conflict(_("That is already so."))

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


class WithdrawConsent(Restrict):
    code = "recipient.withdraw_consent"
    label = _("Withdraw consent")
    done = _("Consent withdrawn")
    result = _("%s's consent is withdrawn.")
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
        return not recipient.address or blocks_on(recipient, BlockCause.WITHDRAWAL).exists()

    def run(self, proof: Proof, recipient: Recipient, answers: dict[str, Any]) -> Outcome:
        if recipient.consent:
            return super().run(proof, recipient, answers)
        blocks.withdraw_for_address(recipient, proof=proof, reason=answers["reason"])
        return Outcome(str(self.result) % recipient, recipient.get_absolute_url())


class GiveConsent(SetFlag):
    code = "recipient.give_consent"
    label = _("Record consent")
    done = _("Consent given")
    result = _("%s's consent is recorded.")
    explanation = _(
        "Their notices will go by their preferred channel. This ends any withdrawal of consent "
        "for the address, so record it only on their own word."
    )
    form = forms.ConsentForm
    flag, value = "consent", True


class Disable(Restrict):
    code = "recipient.disable"
    label = _("Disable")
    done = _("Recipient disabled")
    result = _("%s is disabled.")
    explanation = _("Nothing goes to them on any channel, and waiting notices are cancelled.")
    flag, value = "enabled", False


class Enable(SetFlag):
    code = "recipient.enable"
    label = _("Enable")
    done = _("Recipient enabled")
    result = _("%s is enabled.")
    explanation = _("What was cancelled meanwhile can be reissued from Needs attention.")
    flag, value = "enabled", True


class PlaceHold(Restrict):
    code = "recipient.place_hold"
    label = _("Place a safety hold")
    done = _("Safety hold placed")
    result = _("%s is on a safety hold.")
    explanation = _(
        "For when contact could put someone at risk. Nothing goes to them on any channel, "
        "waiting notices are cancelled, and no message to them can be approved. "
        "Every other record with their email address, chat or postal address is held too."
    )
    flag, value = "safety_hold", True

    def is_already_so(self, recipient: Recipient) -> bool:
        """Ignore a hold that comes from a shared address, since their own would outlast it."""
        return recipient.safety_hold and has_own_hold(recipient)

    def run(self, proof: Proof, recipient: Recipient, answers: dict[str, Any]) -> Outcome:
        if not recipient.safety_hold:
            return super().run(proof, recipient, answers)
        blocks.place_own_hold(recipient, proof=proof, reason=answers["reason"])
        return Outcome(str(self.result) % recipient, recipient.get_absolute_url())


class ClearHold(SetFlag):
    code = "recipient.clear_hold"
    label = _("Clear the safety hold")
    done = _("Safety hold cleared")
    result = _("%s's safety hold is cleared.")
    explanation = Enable.explanation
    flag, value = "safety_hold", False

    def check(self, access: AccessContext, recipient: Recipient, grant: Grant | None) -> None:
        super().check(access, recipient, grant)
        if is_held_through_another(recipient) and not has_own_hold(recipient):
            raise Conflict(
                _("The hold was placed on another record with this address, and is cleared there.")
            )


class MarkTest(SetFlag):
    code = "recipient.mark_test"
    label = _("Mark as a test recipient")
    done = _("Marked as a test recipient")
    result = _("%s is a test recipient.")
    explanation = _(
        "A test recipient is sent to even while a channel is in rehearsal. "
        "Mark only a record whose address is your agency's own."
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
        if why := why_real(recipient):
            raise Conflict(gettext("They cannot be a test recipient. %s") % why)


class UnmarkTest(SetFlag):
    code = "recipient.unmark_test"
    label = _("Mark as a real recipient")
    done = _("Marked as a real recipient")
    result = _("%s is no longer a test recipient.")
    explanation = _("Their notices will wait while a channel is in rehearsal.")
    form = forms.ReissueForm
    flag, value = "is_test", False
