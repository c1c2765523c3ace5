"""Releasing and settling payments, whatever carries them to the bank.

A carrier, which is a batch or the payer, calls `lock`, `check` and `put_up`, and `settle` once it
knows the outcome. Nothing else moves a payment into or out of the released state.
"""

from collections.abc import Sequence
from datetime import date

from django.db.models import QuerySet
from django.utils.translation import gettext as _

from reviews.payments import bad_ids
from reviews.payments.calculation import month_queue
from reviews.payments.codes import PaymentState, QueueState
from reviews.payments.models import Disbursement, MonthRecord, Payment, QueuedMonth
from reviews.payments.queries import AWAITS_COMMAND, WAIT
from workbench.authority.access import AccessContext
from workbench.authority.proofs import Proof
from workbench.authority.refusals import Conflict
from workbench.database import bulk

lock = Payment.lock

FOR_THE_PAYER = ("command.advance", "command.recover", "admission.close")
# What a restore forgot is counted by finance or, if it had to wait, by the drain.
AFTER_A_RESTORE = ("payment.count", "payment.reconcile")
SETTLERS = (*FOR_THE_PAYER, *AFTER_A_RESTORE)


def check(payment: Payment, access: AccessContext) -> None:
    """Raise a refusal unless it may be released now. `queries.ready` is this as a filter."""
    if payment.state == PaymentState.DUE and payment.awaits_command:
        raise Conflict(_("A command for this month is unresolved, so no second one can be sent."))
    check_unchanged(payment, access)


def check_unchanged(payment: Payment, access: AccessContext) -> None:
    if payment.state != PaymentState.DUE:
        raise Conflict(
            _("Only a payment that is due can be released. This one is: %s.")
            % payment.get_state_display().lower()
        )
    check_ended(payment.month, access)
    if not payment.payee_id:
        raise Conflict(
            _("Its caregiver has no payee id. A supervisor can give one on the caregiver's page.")
        )
    if why := bad_ids.explain(payment):
        raise Conflict(why)
    check_not_queued(payment)


def check_ended(month: date, access: AccessContext) -> None:
    if month >= access.today.replace(day=1):
        raise Conflict(_("Payments are released once their month has ended."))


def check_not_queued(record: MonthRecord) -> None:
    if record.wait:
        raise Conflict(
            _("Its month has to be recalculated first: %s.") % QueueState(record.wait).label.lower()
        )


def put_up(released: Sequence[tuple[Proof, Payment, str]]) -> None:
    """Each with its fence's id. From here on they cannot be voided, replaced or released again."""
    for proof, payment, fence in released:
        proof.require_within("payment.release", *SETTLERS, case=payment.agreement.case)
        payment.state, payment.fence = PaymentState.RELEASED, fence
        proof.record(payment, event="payment.release", after=_facts(payment))
    bulk.update([payment for _proof, payment, _fence in released], "state", "fence")


def settle(fenced: Sequence[tuple[Payment, str]], *, paid: bool, proof: Proof) -> None:
    """Lift these fences, and let any change that waited behind them go ahead."""
    proof.require("batch.disburse" if paid else "batch.withdraw", *SETTLERS, on=proof.subject)
    for payment, fence in fenced:
        if (payment.state, payment.fence) != (PaymentState.RELEASED, fence):
            raise Conflict(_("%s is not behind this fence.") % payment)
        event = "payment.disburse" if paid else "payment.withdraw"
        proof.record(payment, event=event, after=_facts(payment))
        payment.state, payment.fence = (
            (PaymentState.DISBURSED, fence) if paid else (PaymentState.DUE, "")
        )
    bulk.update([payment for payment, _fence in fenced], "state", "fence")
    wake([payment.agreement_id for payment, _fence in fenced])


def wake(agreement_ids: Sequence[int]) -> None:
    """Give the drain back the months that it left behind a fence or an unresolved command."""
    waited = QueuedMonth.objects.filter(state=QueueState.FENCED, agreement__in=agreement_ids)
    paid = [(pk, outlay.month) for pk, outlay in Disbursement.waiting(agreement_ids)]
    month_queue.add(
        dict.fromkeys([*waited.values_list("agreement", "month"), *paid], QueueState.WAITING)
    )


def journalled(payments: QuerySet[Payment]) -> QuerySet[Payment]:
    """With just what `check`, `put_up` and `settle` read, which matters for a large batch."""
    payments = payments.annotate(wait=WAIT, awaits_command=AWAITS_COMMAND, bad_id=bad_ids.BAD_ID)  # type: ignore[no-redef]
    return payments.select_related("agreement__case__owner").only(
        *("month", "amount", "state", "fence", "payee_id", "agreement__case__owner__name"),
        *("payee_name", "resolves"),
        *("agreement__case__reference", "agreement__case__office", "agreement__case__restricted"),
    )


def _facts(payment: Payment) -> dict[str, object]:
    return {"month": payment.month, "amount": payment.amount, "fence": payment.fence}
