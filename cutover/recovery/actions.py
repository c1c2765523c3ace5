"""The actions on commands that, during a pause, only an owner of the release may take."""

from typing import Any

from django.utils.translation import gettext_lazy as _

from cutover.releases.queries import owns_the_pause
from deliveries.legacy_commands import rules as legacy_rules
from deliveries.legacy_commands import store as legacy_store
from deliveries.legacy_commands.actions import LegacyCommandAction
from deliveries.legacy_commands.forms import SendAgainForm
from deliveries.legacy_commands.models import LegacyClass, OlderCommand
from deliveries.payer.actions import PAYER_CHANGED, EvidenceForm, PendingAction
from deliveries.payer.codes import IDLE, Stage
from deliveries.payer.models import PendingCommand
from deliveries.payer.queries import is_reconcilable
from deliveries.payer.store import authorize
from workbench.authority.access import AccessContext
from workbench.authority.proofs import Proof
from workbench.authority.refusals import Conflict, NotPermitted
from workbench.authority.scope import Grant


def _require_owner(access: AccessContext) -> None:
    if access.gate.paused and not owns_the_pause(access.person):
        raise NotPermitted(_("During a pause, only a lead of the release can do this."))


class Recover(PendingAction):
    code = "pending.recover"
    label = _("Finish it during the pause")
    done = _("Allowed to finish during the pause")
    explanation = _(
        "This one transfer goes on to its end, so the family may be paid now. Everything else "
        "stays paused."
    )
    success_message = _("%s is going ahead.")
    form = EvidenceForm
    is_dangerous = True
    settles = False

    def check(self, access: AccessContext, command: PendingCommand, grant: Grant | None) -> None:
        _require_owner(access)
        super().check(access, command, grant)
        if not is_reconcilable(command):
            raise Conflict(PAYER_CHANGED)

    def change(self, proof: Proof, command: PendingCommand, answers: dict[str, Any]) -> None:
        authorize(command, settle=self.settles, reason=answers["evidence"], proof=proof)


class Settle(Recover):
    code = "pending.settle"
    label = _("Ask for a final answer now")
    done = _("Final answer requested during the pause")
    explanation = _(
        "The payment is not sent again. The payer says either that it paid, or that it never will, "
        "which makes the payment due again. Everything else stays paused."
    )
    is_dangerous = False
    settles = True

    def check(self, access: AccessContext, command: PendingCommand, grant: Grant | None) -> None:
        super().check(access, command, grant)
        if command.stage != Stage.BINDING:
            raise Conflict(
                _("You can ask only while the transfer is waiting for the payer to confirm it.")
            )
        if command.current_command and command.current_command.state not in IDLE:
            raise Conflict(
                _(
                    "The payer is being asked to confirm it, or has answered. Finish it during the "
                    "pause instead."
                )
            )


class SendAgain(LegacyCommandAction):
    code = "older.send_again"
    label = _("Send it to the payer again")
    done = _("Sending again authorized")
    explanation = _(
        "This one request goes to the payer as the old system recorded it, under your name. It "
        "goes at once, even during a pause."
    )
    success_message = _("%s will be sent again.")
    form = SendAgainForm
    is_dangerous = True

    def check(self, access: AccessContext, command: OlderCommand, grant: Grant | None) -> None:
        _require_owner(access)
        if command.finding != LegacyClass.RECOVERY:
            raise Conflict(_("Mark it as safe to send again first."))
        payer = legacy_rules.require_safe_to_send(command, access.policy)
        if payer.audience != command.history[0].payer:
            raise Conflict(_("The payer has changed. Mark it as safe to send again first."))
        if legacy_rules.is_being_sent(command, access):
            raise Conflict(_("It is already being sent again."))

    def change(self, proof: Proof, command: OlderCommand, answers: dict[str, Any]) -> None:
        legacy_store.send_again(command, proof=proof)
