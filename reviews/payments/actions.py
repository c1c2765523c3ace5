from collections.abc import Iterable, Sequence
from typing import Any

from django.urls import reverse
from django.utils.functional import lazy
from django.utils.translation import gettext
from django.utils.translation import gettext_lazy as _

from deliveries.legacy_commands.queries import unmatched_in
from deliveries.payer import hooks
from deliveries.payer.config import configured_payer
from reviews.agreements.models import Agreement
from reviews.payments import (
    batches,
    differences,
    fence,
    forms,
    payer,
    queries,
    reissues,
    selection,
    store,
)
from reviews.payments.codes import (
    PAYING,
    STUCK,
    UNRESOLVED,
    AdjustmentStage,
    BatchState,
    PaymentState,
    Resolution,
)
from reviews.payments.models import Adjustment, Batch, Month, Payment
from reviews.payments.recoveries import actions as recoveries
from workbench.authority.access import AccessContext, Grant
from workbench.authority.actions import Action, BulkAction, FormAction, Outcome
from workbench.authority.actors import ActorKind
from workbench.authority.models import Subject
from workbench.authority.proofs import Proof
from workbench.authority.refusals import Conflict, NotPermitted
from workbench.authority.roles import Level, Role
from workbench.authority.rules import grants_for
from workbench.ui import formats

__all__ = ["recoveries"]

FINANCE = {Role.FINANCE: Level.COUNTY}

hooks.register(payer.Payments())


def _where_it_goes() -> str:
    if configured_payer():
        return gettext("It goes to the payer at once, and cannot be called back.")
    return gettext("It goes into a batch of its own, whose file you then give to the bank.")


class Reconcile(Action[None]):
    code = "payment.reconcile"
    done = _("Payments recalculated")
    open_to = (ActorKind.SYSTEM,)


class Release(FormAction[Payment]):
    code = "payment.release"
    label = _("Release this payment")
    done = _("Payment released")
    explanation = lazy(_where_it_goes, str)()
    subject = Payment
    minimum_levels = FINANCE
    template = "payments/release_one.html"

    def shown(self, payment: Payment) -> Iterable[Subject]:
        return payment, payment.agreement

    def context(self, access: AccessContext, payment: Payment) -> dict[str, Any]:
        return {"unmatched": unmatched_in(access, payment.month)}

    def check(self, access: AccessContext, payment: Payment, grant: Grant | None) -> None:
        fence.check(payment, access)

    def run(self, proof: Proof, payment: Payment, answers: dict[str, Any]) -> Outcome:
        if not (to := configured_payer()):
            return _released(batches.release_one(payment, proof=proof))
        (admission,) = payer.admit([(proof, payment)], to)
        message = gettext("The payment %s is on its way to the payer.") % payment
        return Outcome(message, admission.get_absolute_url())


class ReleaseMonth(FormAction[Month]):
    """Each payment in the batch needs its own proof of `payment.release`."""

    code = "batch.release"
    label = _("Release as a batch")
    done = _("Batch released")
    explanation = _("Type the number and the total to confirm them.")
    subject = Month
    open_to = (ActorKind.PERSON,)
    form = forms.ReleaseForm
    template = "payments/release.html"

    def check(self, access: AccessContext, month: Month, grant: Grant | None) -> None:
        if not grants_for(access, Release.code):
            raise NotPermitted(_("This needs the authority to release payments."))
        fence.check_ended(month.first_day, access)
        if not queries.any_ready(access, month.first_day):
            raise Conflict(_("No payment in this month is ready to release."))

    def listed(self, access: AccessContext, month: Month) -> Iterable[int]:
        return queries.next_batch(access, month.first_day).values_list("pk", flat=True)

    def context(self, access: AccessContext, month: Month) -> dict[str, Any]:
        payments = queries.next_batch(access, month.first_day)
        return {
            "first_payments": payments.select_related("agreement__case")[: selection.MOST_NAMED],
            "unmatched": unmatched_in(access, month.first_day),
            "with_dead_payee": queries.with_dead_payee(access, month.first_day),
            "has_payer": configured_payer() is not None,
            "batch": queries.sum_of(payments),
            "totals": queries.totals(access, month.first_day),
            "missing": queries.count_missing(access, month.first_day),
            "change": differences.net_change(access, month.first_day),
        }

    def run(self, proof: Proof, month: Month, answers: dict[str, Any]) -> Outcome:
        first, total = month.first_day, answers["total"]
        ids = selection.confirmed(first, proof=proof, **answers)
        if not (to := configured_payer()):
            return _released(batches.release(ids, first, total, proof=proof))
        for released in selection.proven(ids, proof):
            payer.admit(released, to)
        proof.record(month, after={"month": first, "payments": len(ids), "total": total})
        message = gettext("The payments for %s are on their way to the payer.")
        return Outcome(message % formats.month(first, proof.access.policy), reverse("commands"))


class SettleBatch(FormAction[Batch]):
    subject = Batch
    minimum_levels = FINANCE
    template = "payments/act_on_batch.html"

    def check(self, access: AccessContext, batch: Batch, grant: Grant | None) -> None:
        if batch.state != BatchState.RELEASED:
            raise Conflict(_("This batch is already %s.") % batch.get_state_display().lower())


class Disburse(SettleBatch):
    code = "batch.disburse"
    label = _("Record as disbursed")
    done = _("Batch disbursed")
    explanation = _(
        "Do this once the bank has paid the batch. It cannot be undone. If the bank refused some "
        "payments, record each of those as returned afterwards."
    )
    form = forms.DisburseForm

    def run(self, proof: Proof, batch: Batch, answers: dict[str, Any]) -> Outcome:
        batches.settle(batch, BatchState.DISBURSED, reason=answers["reference"], proof=proof)
        return Outcome(gettext("%s is recorded as disbursed.") % batch, batch.get_absolute_url())


class Withdraw(SettleBatch):
    code = "batch.withdraw"
    label = _("Withdraw")
    done = _("Batch withdrawn")
    explanation = _(
        "Its payments become due again. If the bank has the file and still pays it, these "
        "families will be paid twice."
    )
    form = forms.WithdrawForm
    is_dangerous = True

    def run(self, proof: Proof, batch: Batch, answers: dict[str, Any]) -> Outcome:
        batches.settle(batch, BatchState.WITHDRAWN, reason=answers["reason"], proof=proof)
        message = gettext("%s is withdrawn, and its payments are due again.") % batch
        return Outcome(message, batch.get_absolute_url())


class Return(FormAction[Payment]):
    code = "payment.return"
    label = _("Record as returned")
    done = _("Payment returned by the bank")
    explanation = _("Whatever is still owed becomes an adjustment, from which it can be reissued.")
    subject = Payment
    minimum_levels = FINANCE
    form = forms.ReasonForm
    template = "payments/act_on_payment.html"
    is_dangerous = True

    def check(self, access: AccessContext, payment: Payment, grant: Grant | None) -> None:
        if payment.state != PaymentState.DISBURSED:
            raise Conflict(_("Only a disbursed payment can be returned."))

    def run(self, proof: Proof, payment: Payment, answers: dict[str, Any]) -> Outcome:
        store.record_return(payment, reason=answers["reason"], proof=proof)
        following = payment.adjustments.filter(stage__in=UNRESOLVED).first() or payment
        message = gettext("The payment %s is recorded as returned.") % payment
        return Outcome(message, following.get_absolute_url())


class OnAdjustment(FormAction[Adjustment]):
    subject = Adjustment
    minimum_levels = FINANCE
    template = "payments/act_on_adjustment.html"
    from_stage: AdjustmentStage

    def check(self, access: AccessContext, adjustment: Adjustment, grant: Grant | None) -> None:
        if adjustment.stage != self.from_stage:
            raise Conflict(_("This adjustment is %s.") % adjustment.get_stage_display().lower())


class Propose(OnAdjustment):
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


class Approve(OnAdjustment):
    code = "adjustment.approve"
    label = _("Approve")
    done = _("Resolution approved")
    from_stage = AdjustmentStage.PROPOSED

    def shown(self, adjustment: Adjustment) -> Iterable[Subject]:
        if adjustment.resolution != Resolution.TOP_UP:
            return (adjustment,)
        # Unlike a reissue, a top-up names no payee of its own.
        return adjustment, adjustment.agreement.payee_for(adjustment.month)

    def check(self, access: AccessContext, adjustment: Adjustment, grant: Grant | None) -> None:
        super().check(access, adjustment, grant)
        if adjustment.proposed_by == access.person:
            raise NotPermitted(_("You proposed this, so another finance officer must approve it."))
        fence.check_not_queued(adjustment)
        reissues.check_payee(adjustment, access.policy)

    def run(self, proof: Proof, adjustment: Adjustment, answers: dict[str, Any]) -> Outcome:
        store.approve(adjustment, proof=proof)
        if adjustment.resolution in PAYING:
            message = gettext("The adjustment %s is resolved. Its payment awaits release.")
        elif adjustment.is_recovery:
            message = gettext("The recovery %s is approved. Record each receipt as it arrives.")
        else:
            message = gettext("The adjustment %s is resolved.")
        return Outcome(message % adjustment, adjustment.get_absolute_url())


class TurnDown(OnAdjustment):
    code = "adjustment.turn_down"
    label = _("Turn down")
    done = _("Resolution turned down")
    form = forms.ReasonForm
    from_stage = AdjustmentStage.PROPOSED

    def run(self, proof: Proof, adjustment: Adjustment, answers: dict[str, Any]) -> Outcome:
        store.turn_down(adjustment, reason=answers["reason"], proof=proof)
        message = gettext("The adjustment %s is open again.") % adjustment
        return Outcome(message, adjustment.get_absolute_url())


class Recalculate(FormAction[Agreement]):
    code = "payment.recalculate"
    label = _("Recalculate its months")
    done = _("Months sent to be recalculated")
    explanation = _(
        "Payments that have not gone are replaced, and any difference in a month that was paid "
        "becomes an adjustment. No money moves until it is released."
    )
    subject = Agreement
    minimum_levels = FINANCE

    def check(self, access: AccessContext, agreement: Agreement, grant: Grant | None) -> None:
        if not agreement.queued_months.filter(state__in=STUCK).exists():
            raise Conflict(_("None of its months is waiting for that."))

    def run(self, proof: Proof, agreement: Agreement, answers: dict[str, Any]) -> Outcome:
        store.recalculate([proof])
        message = gettext("The months of %s are being recalculated.") % agreement
        return Outcome(message, agreement.get_absolute_url())


class RecalculateMany(BulkAction):
    code = "payment.recalculate_many"
    each = Recalculate.code
    label = _("Recalculate")
    done = Recalculate.done
    explanation = Recalculate.explanation

    def run_rows(self, proofs: Sequence[Proof], answers: dict[str, Any]) -> None:
        store.recalculate(proofs)


def _released(batch: Batch) -> Outcome:
    message = gettext("%s is released. Download its file for the bank.") % batch
    return Outcome(message, batch.get_absolute_url())
