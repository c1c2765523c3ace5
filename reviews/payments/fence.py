"""Moves payments into and out of the released state, whatever carries them to the bank.

A released payment is fenced: it cannot be voided, replaced or released again. Its `fence` names
the batch or the payer's hold that carries it. Only `release` sets a fence, and only `settle` lifts
one.
"""

from collections.abc import Sequence

from django.db.models import QuerySet
from django.utils.translation import gettext as _

from reviews.payments.calculation.recalculation import queue_months
from reviews.payments.codes import PaymentState, QueueState
from reviews.payments.models import Disbursement, Payment, QueuedMonth
from workbench.authority.proofs import Proof
from workbench.authority.refusals import Conflict
from workbench.database import bulk

PAYER_ACTIONS = ("command.advance", "command.recover", "admission.close")
# What a restore lost is counted by finance or, if it had to wait, by the worker.
RESTORE_ACTIONS = ("payment.count", "payment.reconcile")
SETTLING_ACTIONS = (*PAYER_ACTIONS, *RESTORE_ACTIONS)


def release(released: Sequence[tuple[Proof, Payment, str]]) -> None:
    """Fence these payments. Each comes with its proof and the name of its fence."""
    for proof, payment, fence in released:
        proof.require_within("payment.release", *SETTLING_ACTIONS, case=payment.agreement.case)
        payment.state, payment.fence = PaymentState.RELEASED, fence
        proof.record(payment, event="payment.release", after=_facts(payment))
    bulk.update([payment for _proof, payment, _fence in released], "state", "fence")


def settle(fenced: Sequence[tuple[Payment, str]], *, paid: bool, proof: Proof) -> None:
    """Lift these fences, and let any change that waited behind them go ahead."""
    proof.require(
        "batch.disburse" if paid else "batch.withdraw", *SETTLING_ACTIONS, on=proof.subject
    )
    for payment, fence in fenced:
        if (payment.state, payment.fence) != (PaymentState.RELEASED, fence):
            raise Conflict(_("%s is not part of this batch or transfer.") % payment)
        event = "payment.disburse" if paid else "payment.withdraw"
        proof.record(payment, event=event, after=_facts(payment))
        payment.state, payment.fence = (
            (PaymentState.DISBURSED, fence) if paid else (PaymentState.DUE, "")
        )
    bulk.update([payment for payment, _fence in fenced], "state", "fence")
    requeue([payment.agreement_id for payment, _fence in fenced])


def requeue(agreement_ids: Sequence[int]) -> None:
    """Give the worker these agreements' months that waited for a batch or a command."""
    waited = QueuedMonth.objects.filter(state=QueueState.FENCED, agreement__in=agreement_ids)
    keys = [*waited.values_list("agreement", "month"), *Disbursement.uncounted(agreement_ids)]
    queue_months(dict.fromkeys(keys, QueueState.WAITING))


def with_needed_columns(payments: QuerySet[Payment]) -> QuerySet[Payment]:
    """Load only what releasing and settling read, which matters for a large batch."""
    return payments.select_related("agreement__case__owner").only(
        *("month", "amount", "state", "fence", "payee_id", "agreement__case__owner__name"),
        *("kind", "payee_name", "resolves"),
        *("agreement__case__reference", "agreement__case__office", "agreement__case__restricted"),
    )


def _facts(payment: Payment) -> dict[str, object]:
    return {"month": payment.month, "amount": payment.amount, "fence": payment.fence}
