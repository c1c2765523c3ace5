from collections.abc import Iterable, Sequence
from typing import Any

from django.core.exceptions import ValidationError
from django.utils.translation import gettext
from django.utils.translation import gettext_lazy as _

from reviews.agreements.models import Agreement
from reviews.payments import blockers, forms, store
from reviews.payments.calculation import balances
from reviews.payments.codes import (
    PAYING,
    STUCK,
    UNRESOLVED,
    AdjustmentProgress,
    AdjustmentStage,
    PaymentState,
    Resolution,
)
from reviews.payments.models import Adjustment, Payment
from workbench.authority.access import AccessContext
from workbench.authority.actions import Action
from workbench.authority.actors import ActorKind
from workbench.authority.forms import BulkAction, FormAction, Outcome
from workbench.authority.models import Subject
from workbench.authority.proofs import Proof
from workbench.authority.refusals import Conflict, NotPermitted
from workbench.authority.roles import Level, Role
from workbench.authority.scope import Grant


class Reconcile(Action[None]):
    """The action under which the jobs queue and recalculate months."""

    code = "payment.reconcile"
    done = _("Payments recalculated")
    open_to = (ActorKind.SYSTEM,)


class RecordReturn(FormAction[Payment]):
    code = "payment.return"
    label = _("Record as returned")
    done = _("Bank's return recorded")
    explanation = _(
        "Do this when the bank sends a payment back. Whatever is still owed becomes an adjustment, "
        "from which you can pay it again."
    )
    subject = Payment
    minimum_levels = {Role.FINANCE: Level.COUNTY}
    form = forms.ReasonForm
    template = "payments/act_on_payment.html"
    is_dangerous = True

    def check(self, access: AccessContext, payment: Payment, grant: Grant | None) -> None:
        if payment.state != PaymentState.DISBURSED:
            raise Conflict(_("Only a payment that was paid can be returned."))

    def run(self, proof: Proof, payment: Payment, answers: dict[str, Any]) -> Outcome:
        store.record_return(payment, reason=answers["reason"], proof=proof)
        following = payment.adjustments.filter(stage__in=UNRESOLVED).first() or payment
        message = gettext("The payment %s is recorded as returned.") % payment
        return Outcome(message, following.get_absolute_url())


class Recalculate(FormAction[Agreement]):
    code = "payment.recalculate"
    label = _("Recalculate its months")
    done = _("Recalculation requested")
    success_message = _("The months of %s are being recalculated.")
    explanation = _(
        "Payments that are not yet released are replaced, and any difference in a month that was "
        "paid becomes an adjustment. No money moves until you release it."
    )
    subject = Agreement
    minimum_levels = {Role.FINANCE: Level.COUNTY}

    def check(self, access: AccessContext, agreement: Agreement, grant: Grant | None) -> None:
        if not agreement.queued_months.filter(state__in=STUCK).exists():
            raise Conflict(_("None of this agreement's months needs to be recalculated."))

    def change(self, proof: Proof, agreement: Agreement, answers: dict[str, Any]) -> None:
        store.requeue_stuck_months([proof])


class RecalculateMany(BulkAction):
    code = "payment.recalculate_many"
    each = Recalculate.code
    label = _("Recalculate")
    done = Recalculate.done
    explanation = Recalculate.explanation

    def run_rows(self, proofs: Sequence[Proof], answers: dict[str, Any]) -> None:
        store.requeue_stuck_months(proofs)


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
    success_message = _("Your proposal for %s awaits approval.")
    explanation = _("A second finance officer has to approve it.")
    form = forms.ProposalForm
    from_stage = AdjustmentStage.OPEN

    def change(self, proof: Proof, adjustment: Adjustment, answers: dict[str, Any]) -> None:
        note, payee = answers["note"], answers.get("payee")
        store.propose(adjustment, answers["resolution"], note=note, payee=payee, proof=proof)


class Approve(AdjustmentAction):
    code = "adjustment.approve"
    label = _("Approve")
    done = _("Resolution approved")
    from_stage = AdjustmentStage.PROPOSED

    def pinned_records(self, adjustment: Adjustment) -> Iterable[Subject]:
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
        if not adjustment.payee_id:
            return
        # A reissue must still be able to go to the id that it names.
        balance = balances.read_one(adjustment.month_key, access.policy)
        try:
            payee = balance.payee_with_id(adjustment.payee_id)
        except ValidationError as error:
            raise Conflict(error.messages[0]) from error
        known_ids = (adjustment.payee_id_on_record, adjustment.payee_id)
        if payee.recipient != adjustment.recipient or balance.caregiver.payee_id not in known_ids:
            raise Conflict(
                _(
                    "The month's payee has changed since this was proposed. Turn it down, and "
                    "propose it again."
                )
            )

    def run(self, proof: Proof, adjustment: Adjustment, answers: dict[str, Any]) -> Outcome:
        store.approve(adjustment, proof=proof)
        if adjustment.resolution in PAYING:
            message = gettext("The adjustment %s is resolved. Open its new payment to release it.")
        elif adjustment.resolution == Resolution.RECOVERY:
            message = gettext("The recovery %s is approved. Record each repayment as it arrives.")
        else:
            message = gettext("The adjustment %s is resolved.")
        return Outcome(message % adjustment, adjustment.get_absolute_url())


class TurnDown(AdjustmentAction):
    code = "adjustment.turn_down"
    label = _("Turn down")
    done = _("Resolution turned down")
    success_message = _("The adjustment %s is open again.")
    form = forms.ReasonForm
    from_stage = AdjustmentStage.PROPOSED

    def change(self, proof: Proof, adjustment: Adjustment, answers: dict[str, Any]) -> None:
        store.turn_down(adjustment, reason=answers["reason"], proof=proof)


class RecoveryAction(AdjustmentAction):
    def check(self, access: AccessContext, recovery: Adjustment, grant: Grant | None) -> None:
        if not recovery.is_recovery:
            raise Conflict(_("This adjustment is not an approved recovery."))


class RecordReceipt(RecoveryAction):
    code = "adjustment.record_receipt"
    label = _("Record a repayment")
    done = _("Repayment recorded")
    success_message = _("The repayment for %s is recorded.")
    explanation = _(
        "Record money that the agency has received from the family. It can be part of the sum. "
        "Anything beyond what is still to collect is owed back to them."
    )
    form = forms.ReceiptForm

    def check(self, access: AccessContext, recovery: Adjustment, grant: Grant | None) -> None:
        super().check(access, recovery, grant)
        if recovery.status == AdjustmentProgress.REPAID:
            raise Conflict(_("This recovery has been repaid in full."))

    def change(self, proof: Proof, recovery: Adjustment, answers: dict[str, Any]) -> None:
        store.record_receipt(recovery, proof=proof, **answers)


class ConfirmRecovery(RecoveryAction):
    code = "adjustment.confirm_recovery"
    label = _("Confirm what was repaid")
    done = _("Recovery confirmed")
    success_message = _("The recovery %s is confirmed.")
    explanation = _(
        "Check the agency's accounts, and give the total that the family has repaid so far, with "
        "the date of the last repayment. If they have repaid nothing, type 0."
    )
    form = forms.RepaymentForm

    def check(self, access: AccessContext, recovery: Adjustment, grant: Grant | None) -> None:
        super().check(access, recovery, grant)
        if recovery.status != AdjustmentProgress.TO_CONFIRM:
            raise Conflict(_("This recovery needs no confirming."))

    def change(self, proof: Proof, recovery: Adjustment, answers: dict[str, Any]) -> None:
        store.record_receipt(recovery, proof=proof, **answers)


class CancelReceipt(RecoveryAction):
    code = "adjustment.cancel_receipt"
    label = _("Cancel a repayment")
    done = _("Repayment canceled")
    success_message = _("The repayment for %s is canceled.")
    explanation = _(
        "Do this if a check bounced, or a repayment was entered by mistake. Its money no longer "
        "counts as repaid."
    )
    form = forms.CancelReceiptForm
    is_dangerous = True

    def check(self, access: AccessContext, recovery: Adjustment, grant: Grant | None) -> None:
        super().check(access, recovery, grant)
        if not recovery.collected:
            raise Conflict(_("No repayment is recorded for this recovery."))

    def change(self, proof: Proof, recovery: Adjustment, answers: dict[str, Any]) -> None:
        receipt = recovery.live_receipts.get(pk=answers["receipt"])
        store.cancel_receipt(recovery, receipt, reason=answers["reason"], proof=proof)


class StopCollecting(RecoveryAction):
    code = "adjustment.stop_collecting"
    label = _("Stop collecting")
    done = _("Collection stopped")
    explanation = _(
        "What has not been repaid becomes a new adjustment, which two officers can write off."
    )
    form = forms.ReasonForm

    def check(self, access: AccessContext, recovery: Adjustment, grant: Grant | None) -> None:
        super().check(access, recovery, grant)
        if recovery.status == AdjustmentProgress.TO_CONFIRM:
            raise Conflict(_("Confirm what was repaid first."))
        if recovery.status != AdjustmentProgress.TO_COLLECT:
            raise Conflict(_("Nothing is left to collect."))

    def run(self, proof: Proof, recovery: Adjustment, answers: dict[str, Any]) -> Outcome:
        store.stop_collecting(recovery, reason=answers["reason"], proof=proof)
        unresolved = recovery.agreement.adjustments.filter(stage__in=UNRESOLVED)
        following = unresolved.filter(month=recovery.month).first() or recovery
        message = gettext("The recovery %s is no longer being collected.") % recovery
        return Outcome(message, following.get_absolute_url())
