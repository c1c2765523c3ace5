from collections.abc import Sequence
from typing import Any

from django.utils.translation import gettext
from django.utils.translation import gettext_lazy as _

from reviews.agreements.models import Agreement
from reviews.payments import forms, store
from reviews.payments.codes import STUCK, UNRESOLVED, PaymentState
from reviews.payments.models import Payment
from workbench.authority.access import AccessContext
from workbench.authority.actions import Action, BulkAction, FormAction, Outcome
from workbench.authority.actors import ActorKind
from workbench.authority.proofs import Proof
from workbench.authority.refusals import Conflict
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
    done = _("Payment returned by the bank")
    explanation = _("Whatever is still owed becomes an adjustment, from which it can be reissued.")
    subject = Payment
    minimum_levels = {Role.FINANCE: Level.COUNTY}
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


class Recalculate(FormAction[Agreement]):
    code = "payment.recalculate"
    label = _("Recalculate its months")
    done = _("Months sent to be recalculated")
    explanation = _(
        "Payments that have not gone are replaced, and any difference in a month that was paid "
        "becomes an adjustment. No money moves until it is released."
    )
    subject = Agreement
    minimum_levels = {Role.FINANCE: Level.COUNTY}

    def check(self, access: AccessContext, agreement: Agreement, grant: Grant | None) -> None:
        if not agreement.queued_months.filter(state__in=STUCK).exists():
            raise Conflict(_("None of its months is waiting for that."))

    def run(self, proof: Proof, agreement: Agreement, answers: dict[str, Any]) -> Outcome:
        store.requeue_stuck_months([proof])
        message = gettext("The months of %s are being recalculated.") % agreement
        return Outcome(message, agreement.get_absolute_url())


class RecalculateMany(BulkAction):
    code = "payment.recalculate_many"
    each = Recalculate.code
    label = _("Recalculate")
    done = Recalculate.done
    explanation = Recalculate.explanation

    def run_rows(self, proofs: Sequence[Proof], answers: dict[str, Any]) -> None:
        store.requeue_stuck_months(proofs)
