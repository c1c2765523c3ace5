from collections.abc import Iterable
from typing import Any

from django.core.exceptions import ValidationError
from django.utils.translation import gettext
from django.utils.translation import gettext_lazy as _

from reviews.payments import blockers
from reviews.payments.adjustments import forms, store
from reviews.payments.adjustments.forms import CancelReceiptForm, ReceiptForm, RepaymentForm
from reviews.payments.adjustments.store import cancel_receipt, record_receipt, stop_collecting
from reviews.payments.calculation import balances
from reviews.payments.codes import (
    PAYING,
    UNRESOLVED,
    AdjustmentProgress,
    AdjustmentStage,
    Resolution,
)
from reviews.payments.forms import ReasonForm
from reviews.payments.models import Adjustment
from workbench.authority.access import AccessContext
from workbench.authority.actions import FormAction, Outcome
from workbench.authority.models import Subject
from workbench.authority.policy import Policy
from workbench.authority.proofs import Proof
from workbench.authority.refusals import Conflict, NotPermitted
from workbench.authority.roles import Level, Role
from workbench.authority.scope import Grant


class AdjustmentAction(FormAction[Adjustment]):
    subject = Adjustment
    minimum_levels = {Role.FINANCE: Level.COUNTY}
    template = "payments/act_on_adjustment.html"
    from_stage: AdjustmentStage

    def check(self, access: AccessContext, adjustment: Adjustment, grant: Grant | None) -> None:
        if adjustment.stage != self.from_stage:
            raise Conflict(_("This adjustment is %s.") % adjustment.get_stage_display().lower())


class Propose(AdjustmentAction):
    code = "adjustment.propose"
    label = _("Propose a resolution")
    done = _("Resolution proposed")
    explanation = _("A second finance officer has to approve it.")
    form = forms.ProposalForm
    from_stage = AdjustmentStage.OPEN

    def run(self, proof: Proof, adjustment: Adjustment, answers: dict[str, Any]) -> Outcome:
        note, payee = answers["note"], answers.get("payee")
        store.propose(adjustment, answers["resolution"], note=note, payee=payee, proof=proof)
        message = gettext("Your proposal for %s awaits approval.") % adjustment
        return Outcome(message, adjustment.get_absolute_url())


class Approve(AdjustmentAction):
    code = "adjustment.approve"
    label = _("Approve")
    done = _("Resolution approved")
    from_stage = AdjustmentStage.PROPOSED

    def shown(self, adjustment: Adjustment) -> Iterable[Subject]:
        if adjustment.resolution != Resolution.TOP_UP:
            return (adjustment,)
        # Unlike a reissue, a top-up names no payee of its own.
        return adjustment, balances.payee_for(adjustment.agreement, adjustment.month).recipient

    def check(self, access: AccessContext, adjustment: Adjustment, grant: Grant | None) -> None:
        super().check(access, adjustment, grant)
        if adjustment.proposed_by == access.person:
            raise NotPermitted(_("You proposed this, so another finance officer must approve it."))
        if queued := adjustment.queued_month:
            raise Conflict(blockers.explain(queued.state))
        if adjustment.payee_id:
            _check_reissue_payee(adjustment, access.policy)

    def run(self, proof: Proof, adjustment: Adjustment, answers: dict[str, Any]) -> Outcome:
        store.approve(adjustment, proof=proof)
        if adjustment.resolution in PAYING:
            message = gettext("The adjustment %s is resolved. Its payment awaits release.")
        elif adjustment.resolution == Resolution.RECOVERY:
            message = gettext("The recovery %s is approved. Record each receipt as it arrives.")
        else:
            message = gettext("The adjustment %s is resolved.")
        return Outcome(message % adjustment, adjustment.get_absolute_url())


def _check_reissue_payee(adjustment: Adjustment, policy: Policy) -> None:
    """Raise a refusal if a proposed reissue can no longer go to the id that it names."""
    balance = balances.read_one(adjustment.month_key, policy)
    try:
        payee = balance.payee_with_id(adjustment.payee_id)
    except ValidationError as error:
        raise Conflict(error.messages[0]) from error
    is_current = balance.caregiver.payee_id in (adjustment.payee_id_on_record, adjustment.payee_id)
    if payee.recipient != adjustment.recipient or not is_current:
        raise Conflict(
            _(
                "The month's payee has changed since this was proposed. Turn it down, and "
                "propose it again."
            )
        )


class TurnDown(AdjustmentAction):
    code = "adjustment.turn_down"
    label = _("Turn down")
    done = _("Resolution turned down")
    form = ReasonForm
    from_stage = AdjustmentStage.PROPOSED

    def run(self, proof: Proof, adjustment: Adjustment, answers: dict[str, Any]) -> Outcome:
        store.turn_down(adjustment, reason=answers["reason"], proof=proof)
        message = gettext("The adjustment %s is open again.") % adjustment
        return Outcome(message, adjustment.get_absolute_url())


class RecoveryAction(FormAction[Adjustment]):
    subject = Adjustment
    minimum_levels = {Role.FINANCE: Level.COUNTY}
    template = "payments/act_on_adjustment.html"

    def check(self, access: AccessContext, recovery: Adjustment, grant: Grant | None) -> None:
        if not recovery.is_recovery:
            raise Conflict(_("This adjustment is not an approved recovery."))


class RecordReceipt(RecoveryAction):
    code = "adjustment.record_receipt"
    label = _("Record a receipt")
    done = _("Receipt recorded")
    explanation = _(
        "Record money that the agency has received from the family. It can be part of the sum. "
        "Anything beyond what is still to collect is owed back to them."
    )
    form = ReceiptForm

    def check(self, access: AccessContext, recovery: Adjustment, grant: Grant | None) -> None:
        super().check(access, recovery, grant)
        if recovery.status == AdjustmentProgress.REPAID:
            raise Conflict(_("This recovery has been repaid in full."))

    def run(self, proof: Proof, recovery: Adjustment, answers: dict[str, Any]) -> Outcome:
        record_receipt(recovery, proof=proof, **answers)
        message = gettext("The receipt for %s is recorded.") % recovery
        return Outcome(message, recovery.get_absolute_url())


class ConfirmRecovery(RecoveryAction):
    code = "adjustment.confirm_recovery"
    label = _("Confirm what was repaid")
    done = _("Recovery confirmed")
    explanation = _(
        "Check the agency's accounts, and give the total that the family has repaid so far, with "
        "the date of the last receipt. If they have repaid nothing, type 0."
    )
    form = RepaymentForm

    def check(self, access: AccessContext, recovery: Adjustment, grant: Grant | None) -> None:
        super().check(access, recovery, grant)
        if recovery.status != AdjustmentProgress.TO_CONFIRM:
            raise Conflict(_("This recovery needs no confirming."))

    def run(self, proof: Proof, recovery: Adjustment, answers: dict[str, Any]) -> Outcome:
        record_receipt(recovery, proof=proof, **answers)
        message = gettext("The recovery %s is confirmed.") % recovery
        return Outcome(message, recovery.get_absolute_url())


class CancelReceipt(RecoveryAction):
    code = "adjustment.cancel_receipt"
    label = _("Cancel a receipt")
    done = _("Receipt canceled")
    explanation = _(
        "For a check that bounced, or a receipt that was entered wrongly. Its money no longer "
        "counts as repaid."
    )
    form = CancelReceiptForm
    is_dangerous = True

    def check(self, access: AccessContext, recovery: Adjustment, grant: Grant | None) -> None:
        super().check(access, recovery, grant)
        if not recovery.collected:
            raise Conflict(_("This recovery has no receipt."))

    def run(self, proof: Proof, recovery: Adjustment, answers: dict[str, Any]) -> Outcome:
        receipt = recovery.live_receipts.get(pk=answers["receipt"])
        cancel_receipt(recovery, receipt, reason=answers["reason"], proof=proof)
        message = gettext("The receipt for %s is canceled.") % recovery
        return Outcome(message, recovery.get_absolute_url())


class StopCollecting(RecoveryAction):
    code = "adjustment.stop_collecting"
    label = _("Stop collecting")
    done = _("Collection stopped")
    explanation = _(
        "What has not been repaid becomes a new adjustment, which two officers can write off."
    )
    form = ReasonForm

    def check(self, access: AccessContext, recovery: Adjustment, grant: Grant | None) -> None:
        super().check(access, recovery, grant)
        if recovery.status == AdjustmentProgress.TO_CONFIRM:
            raise Conflict(_("Confirm what was repaid first."))
        if recovery.status != AdjustmentProgress.TO_COLLECT:
            raise Conflict(_("Nothing is left to collect."))

    def run(self, proof: Proof, recovery: Adjustment, answers: dict[str, Any]) -> Outcome:
        stop_collecting(recovery, reason=answers["reason"], proof=proof)
        unresolved = recovery.agreement.adjustments.filter(stage__in=UNRESOLVED)
        following = unresolved.filter(month=recovery.month).first() or recovery
        message = gettext("The recovery %s is no longer being collected.") % recovery
        return Outcome(message, following.get_absolute_url())
