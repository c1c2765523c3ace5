from typing import Any

from django.utils.translation import gettext
from django.utils.translation import gettext_lazy as _

from reviews.payments.codes import UNRESOLVED, AdjustmentProgress
from reviews.payments.forms import ReasonForm
from reviews.payments.models import Adjustment
from reviews.payments.recoveries import forms, store
from workbench.authority.access import AccessContext
from workbench.authority.actions import FormAction, Outcome
from workbench.authority.proofs import Proof
from workbench.authority.refusals import Conflict
from workbench.authority.roles import Level, Role
from workbench.authority.scope import Grant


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
    form = forms.ReceiptForm

    def check(self, access: AccessContext, recovery: Adjustment, grant: Grant | None) -> None:
        super().check(access, recovery, grant)
        if recovery.status == AdjustmentProgress.REPAID:
            raise Conflict(_("This recovery has been repaid in full."))

    def run(self, proof: Proof, recovery: Adjustment, answers: dict[str, Any]) -> Outcome:
        store.record_receipt(recovery, proof=proof, **answers)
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
    form = forms.RepaymentForm

    def check(self, access: AccessContext, recovery: Adjustment, grant: Grant | None) -> None:
        super().check(access, recovery, grant)
        if recovery.status != AdjustmentProgress.TO_CONFIRM:
            raise Conflict(_("This recovery needs no confirming."))

    def run(self, proof: Proof, recovery: Adjustment, answers: dict[str, Any]) -> Outcome:
        store.record_receipt(recovery, proof=proof, **answers)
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
    form = forms.CancelReceiptForm
    is_dangerous = True

    def check(self, access: AccessContext, recovery: Adjustment, grant: Grant | None) -> None:
        super().check(access, recovery, grant)
        if not recovery.collected:
            raise Conflict(_("This recovery has no receipt."))

    def run(self, proof: Proof, recovery: Adjustment, answers: dict[str, Any]) -> Outcome:
        receipt = recovery.live_receipts.get(pk=answers["receipt"])
        store.cancel_receipt(recovery, receipt, reason=answers["reason"], proof=proof)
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
        store.stop_collecting(recovery, reason=answers["reason"], proof=proof)
        unresolved = recovery.agreement.adjustments.filter(stage__in=UNRESOLVED)
        following = unresolved.filter(month=recovery.month).first() or recovery
        message = gettext("The recovery %s is no longer being collected.") % recovery
        return Outcome(message, following.get_absolute_url())
