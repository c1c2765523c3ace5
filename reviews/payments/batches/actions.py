from collections.abc import Iterable
from typing import Any

from django.urls import reverse
from django.utils.functional import lazy
from django.utils.translation import gettext
from django.utils.translation import gettext_lazy as _

from deliveries.legacy_commands.queries import unmatched_in
from deliveries.payer.config import configured_payer
from reviews.payments import blockers, payer, queries
from reviews.payments.batches import store
from reviews.payments.codes import BatchState
from reviews.payments.forms import DisburseForm, ReleaseForm, WithdrawForm
from reviews.payments.models import Batch, Month, Payment
from workbench.authority.access import AccessContext
from workbench.authority.actors import ActorKind
from workbench.authority.forms import FormAction, Outcome
from workbench.authority.models import Subject
from workbench.authority.proofs import Proof
from workbench.authority.refusals import Conflict, NotPermitted
from workbench.authority.roles import Level, Role
from workbench.authority.rules import grants_for
from workbench.authority.scope import Grant
from workbench.ui import formats


def _release_explanation() -> str:
    if configured_payer():
        return gettext("It goes to the payer at once, and cannot be called back.")
    return gettext("It goes into a batch of its own, whose file you then give to the bank.")


class ReleasePayment(FormAction[Payment]):
    code = "payment.release"
    label = _("Release this payment")
    done = _("Payment released")
    explanation = lazy(_release_explanation, str)()
    subject = Payment
    minimum_levels = {Role.FINANCE: Level.COUNTY}
    template = "payments/release_one.html"

    def pinned_records(self, payment: Payment) -> Iterable[Subject]:
        return payment, payment.agreement

    def context(self, access: AccessContext, payment: Payment) -> dict[str, Any]:
        return {"unmatched": unmatched_in(access, payment.month)}

    def check(self, access: AccessContext, payment: Payment, grant: Grant | None) -> None:
        blockers.check_releasable(payment, access)

    def run(self, proof: Proof, payment: Payment, answers: dict[str, Any]) -> Outcome:
        if not (connected := configured_payer()):
            return _batch_outcome(store.release_one(payment, proof=proof))
        (admission,) = payer.admit([(proof, payment)], connected)
        message = gettext("The payment %s is on its way to the payer.") % payment
        return Outcome(message, admission.get_absolute_url())


class ReleaseMonth(FormAction[Month]):
    """Releases what is ready in a month. Each payment needs its own proof of `payment.release`."""

    code = "batch.release"
    label = _("Release as a batch")
    done = _("Batch released")
    explanation = _("Type the number and the total to confirm them.")
    subject = Month
    open_to = (ActorKind.PERSON,)
    form = ReleaseForm
    template = "payments/release.html"

    def check(self, access: AccessContext, month: Month, grant: Grant | None) -> None:
        if not grants_for(access, ReleasePayment.code):
            raise NotPermitted(_("Only a finance officer who can release payments can do this."))
        blockers.check_month_ended(month.first_day, access)
        if not queries.first_ready(access, month.first_day).values():
            raise Conflict(_("No payment in this month is ready to release."))

    def listed(self, access: AccessContext, month: Month) -> Iterable[int]:
        return queries.next_batch(access, month.first_day).values_list("pk", flat=True)

    def context(self, access: AccessContext, month: Month) -> dict[str, Any]:
        payments = queries.next_batch(access, month.first_day)
        return {
            "first_payments": payments.select_related("agreement__case")[: store.MOST_NAMED],
            "unmatched": unmatched_in(access, month.first_day),
            "with_dead_payee": queries.with_dead_payee(access, month.first_day),
            "has_payer": configured_payer() is not None,
            "batch": queries.sum_of(payments),
            "totals": queries.totals(access, month.first_day),
            "missing": queries.count_missing(access, month.first_day),
            "change": queries.net_change(access, month.first_day),
        }

    def run(self, proof: Proof, month: Month, answers: dict[str, Any]) -> Outcome:
        first, total = month.first_day, answers["total"]
        ids = store.lock_confirmed(first, proof=proof, **answers)
        if not (connected := configured_payer()):
            return _batch_outcome(store.release(ids, first, total, proof=proof))
        for released in store.with_proofs(ids, proof):
            payer.admit(released, connected)
        proof.record(month, after={"month": first, "payments": len(ids), "total": total})
        message = gettext("The payments for %s are on their way to the payer.")
        return Outcome(message % formats.month(first, proof.access.policy), reverse("commands"))


class SettleBatch(FormAction[Batch]):
    subject = Batch
    minimum_levels = {Role.FINANCE: Level.COUNTY}
    template = "payments/act_on_batch.html"

    def check(self, access: AccessContext, batch: Batch, grant: Grant | None) -> None:
        if batch.state != BatchState.RELEASED:
            raise Conflict(_("This batch is already %s.") % batch.get_state_display().lower())


class DisburseBatch(SettleBatch):
    code = "batch.disburse"
    label = _("Record as paid")
    done = _("Batch recorded as paid")
    success_message = _("%s is recorded as paid.")
    explanation = _(
        "Do this only once the bank confirms that it paid the batch. It cannot be undone. If the "
        "bank refused some payments, record each of those as returned afterward."
    )
    form = DisburseForm

    def change(self, proof: Proof, batch: Batch, answers: dict[str, Any]) -> None:
        store.settle(batch, BatchState.DISBURSED, reason=answers["reference"], proof=proof)


class WithdrawBatch(SettleBatch):
    code = "batch.withdraw"
    label = _("Withdraw")
    done = _("Batch withdrawn")
    success_message = _("%s is withdrawn, and its payments are due again.")
    explanation = _(
        "Its payments become due again. If the bank has the file and still pays it, these "
        "families will be paid twice."
    )
    form = WithdrawForm
    is_dangerous = True

    def change(self, proof: Proof, batch: Batch, answers: dict[str, Any]) -> None:
        store.settle(batch, BatchState.WITHDRAWN, reason=answers["reason"], proof=proof)


def _batch_outcome(batch: Batch) -> Outcome:
    message = gettext("%s is released. Download its file for the bank.") % batch
    return Outcome(message, batch.get_absolute_url())
