"""Connects payments to the hold protocol, for a host that has set up a payer."""

from collections.abc import Collection, Sequence
from datetime import date
from decimal import Decimal
from typing import Any

from django.db.models import QuerySet
from django.utils.translation import gettext as _

from deliveries.payer import store
from deliveries.payer.config import Payer
from deliveries.payer.models import Admission
from deliveries.payer.queries import unresolved
from reviews.payments import blockers, fence
from reviews.payments.calculation import balances
from reviews.payments.calculation.recalculation import add_external_payments, queue_months
from reviews.payments.codes import UNKNOWN_PAYEE, PaymentState, QueueState
from reviews.payments.models import Payment
from workbench.authority.models import Case
from workbench.authority.proofs import Proof
from workbench.authority.refusals import Conflict, Refusal
from workbench.tables.identifiers import clean_identifier, identifier_key


def admit(released: Sequence[tuple[Proof, Payment]], payer: Payer) -> list[Admission]:
    """Hand these payments to the payer. Each comes with its proof of `payment.release`."""
    verdict = _("The payment was checked, and is due.")
    passed = []
    for proof, payment in released:
        proof.require("payment.release", on=payment)
        passed.append(
            store.CheckedPayment(
                proof=proof,
                case=payment.agreement.case,
                month=payment.month,
                payment=payment.pk,
                reference=reference(payment),
                payee=payment.payee_id,
                notes=payment.payee_name,
                amount=payment.amount,
                verdict=verdict,
            )
        )
    return store.admit(passed, payer)


def reference(payment: Payment) -> str:
    """Return the reference by which the payer knows a payment.

    A payment and its replacements share it, so the payer itself refuses to pay two of them.
    """
    monthly = f"{payment.agreement.case.reference}/{payment.month:%Y-%m}"
    return f"{monthly}/adjustment-{payment.resolves_id}" if payment.resolves_id else monthly


class PayerHooks:
    """What `deliveries.payer` calls to read and change payments. See its `PaymentHooks`."""

    release_action = "payment.release"
    payment_route = "payment"

    def check(self, admissions: Sequence[Admission], *, proof: Proof) -> dict[int, str]:
        payments = Payment.objects.annotate(blocker=blockers.BLOCKER_ONCE_ADMITTED)
        reasons = {}
        for admission, payment in _with_payments(admissions, payments):
            try:
                blockers.check_releasable(payment, proof.access)
            except Refusal as refusal:
                reasons[admission.pk] = str(refusal)
            if payment.blocker == blockers.COMMAND:
                reasons[admission.pk] = _("The old system may have paid this month already.")
        return reasons

    def fence(self, admissions: Sequence[Admission], *, proof: Proof) -> None:
        fence.release([(proof, *each) for each in _fences_of(admissions)])

    def settle(self, admissions: Sequence[Admission], *, paid: bool, proof: Proof) -> None:
        fence.settle(_fences_of(admissions), paid=paid, proof=proof)

    def unblocked(self, months: Collection[tuple[int, date]]) -> None:
        fence.requeue([case_id for case_id, _month in months])

    def has_gone_out(self, case_id: int, month: date) -> bool:
        return Payment.objects.filter(agreement=case_id, month=month).exclude(fence="").exists()

    def count_as_paid(
        self,
        case: Case,
        month: date,
        *,
        amount: Decimal,
        payee: str,
        payee_id: str,
        origin: str,
        proof: Proof,
    ) -> None:
        balance = balances.read_one((case.pk, month), proof.access.policy)
        if (
            balance.in_state(PaymentState.RELEASED)
            or unresolved().filter(case=case, month=month).exists()
        ):
            raise Conflict(
                _("This month was also released here. Wait until that is paid or withdrawn.")
            )
        if month < balance.agreement.payable_from:
            return
        paid = balance.new_external_payment(amount, fence=origin)
        paid.payee_id, paid.payee_name = _payee_on_receipt(paid, payee, payee_id)
        add_external_payments(
            [paid], instead_of=[] if balance.has_paid_out else balance.payments, proof=proof
        )
        queue_months({paid.month_key: QueueState.WAITING})

    def count_as_unpaid(self, case: Case, month: date, *, origin: str, proof: Proof) -> bool:
        counted = list(Payment.objects.filter(agreement=case.pk, month=month, fence=origin))
        for payment in counted:
            if payment.state == PaymentState.DISBURSED:
                payment.state = PaymentState.RETURNED
                payment.save(update_fields=["state"])
                facts = {"month": payment.month, "amount": payment.amount}
                reason = _("The old system's receipt was found to show no payment.")
                proof.record(payment, event="payment.return", after=facts, reason=reason)
                queue_months({payment.month_key: QueueState.WAITING})
        return bool(counted)


def _payee_on_receipt(expected: Payment, payee: str, payee_id: str) -> tuple[str, str]:
    """Return the id and name of whoever a receipt says was paid, with no name taken for an id."""
    if not payee_id and (is_an_id(payee) or _is_same(payee, expected.payee_id)):
        payee, payee_id = "", payee
    if payee_id:
        is_expected = _is_same(payee_id, expected.payee_id)
    else:
        is_expected = not payee or _is_same(payee, expected.payee_name)
    if is_expected:
        return expected.payee_id or UNKNOWN_PAYEE, expected.payee_name
    return clean_identifier(payee_id) or UNKNOWN_PAYEE, payee or UNKNOWN_PAYEE


def is_an_id(payee: str) -> bool:
    """Return whether a receipt's payee is written as an id is: one word with a digit in it."""
    return len(payee.split()) == 1 and any(map(str.isdigit, payee))


def _is_same(one: str, other: str) -> bool:
    return identifier_key(one) == identifier_key(other)


def _with_payments(
    admissions: Sequence[Admission], payments: QuerySet[Any]
) -> list[tuple[Admission, Any]]:
    found = fence.with_needed_columns(payments).in_bulk([each.payment for each in admissions])
    return [(admission, found[admission.payment]) for admission in admissions]


def _fences_of(admissions: Sequence[Admission]) -> list[tuple[Payment, str]]:
    found = _with_payments(admissions, Payment.objects.all())
    return [(payment, f"intent:{admission.intent}") for admission, payment in found]
