"""Payments as the hold protocol carries them, when the host has set up a payer."""

from collections.abc import Collection, Sequence
from datetime import date
from decimal import Decimal

from django.utils.translation import gettext as _

from deliveries.commands import store
from deliveries.commands.models import Admission, Block
from deliveries.commands.payer import Payer
from deliveries.commands.queries import unresolved
from reviews.payments import books, fence, months, repair
from reviews.payments.codes import State, Wait
from reviews.payments.models import Payment
from workbench.authority.models import Case
from workbench.authority.proofs import Proof
from workbench.authority.refusals import Conflict, Refusal


def admit(released: Sequence[tuple[Proof, Payment]], payer: Payer) -> list[Admission]:
    verdict = _("The payment is live, due and reconciled.")
    passed = []
    for proof, payment in released:
        proof.require("payment.release", on=payment)
        passed.append(
            store.Passed(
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
    """A payment and its replacements share it, so the payer itself refuses to pay two of them."""
    monthly = f"{payment.agreement.case.reference}/{payment.month:%Y-%m}"
    return f"{monthly}/adjustment-{payment.resolves_id}" if payment.resolves_id else monthly


class Payments:
    """The application, as `deliveries.commands.application` describes it."""

    release_action = "payment.release"
    payment_route = "payment"

    def check(self, admissions: Sequence[Admission], *, proof: Proof) -> dict[int, str]:
        blocks = Block.objects.filter(case__in=[each.case_id for each in admissions])
        blocked = set(blocks.values_list("case", "month"))
        changed = {}
        for admission, payment in zip(admissions, _payments_of(admissions), strict=True):
            try:
                fence.check_unchanged(payment, proof.standing)
            except Refusal as refusal:
                changed[admission.pk] = str(refusal)
            if payment.pair in blocked:
                changed[admission.pk] = _("Another command has blocked its month.")
        return changed

    def fence(self, admissions: Sequence[Admission], *, proof: Proof) -> None:
        fence.put_up([(proof, *each) for each in _fences_of(admissions)])

    def settle(self, admissions: Sequence[Admission], *, paid: bool, proof: Proof) -> None:
        fence.settle(_fences_of(admissions), paid=paid, proof=proof)

    def unblocked(self, months: Collection[tuple[int, date]]) -> None:
        fence.wake([case_id for case_id, _month in months])

    def has_gone_out(self, case_id: int, month: date) -> bool:
        return Payment.objects.filter(agreement=case_id, month=month).exclude(fence="").exists()

    def count_as_paid(
        self, case: Case, month: date, *, amount: Decimal, payee: str, origin: str, proof: Proof
    ) -> None:
        (book,) = books.read([(case.pk, month)], proof.standing.policy)
        if book.in_state(State.RELEASED) or unresolved().filter(case=case, month=month).exists():
            raise Conflict(_("This month's payment has been released here. Settle that first."))
        if month < book.agreement.payable_from:
            return
        paid = book.paid_elsewhere(amount, payee_id=payee, fence=origin)
        if not paid.payee_id:
            raise Conflict(_("Its caregiver has no payee id. A supervisor can give one."))
        repair.write_as_paid([paid], instead_of=[] if book.has_gone else book.payments, proof=proof)
        months.put({paid.pair: Wait.WAITING})


def _payments_of(admissions: Sequence[Admission]) -> list[Payment]:
    found = fence.journalled(Payment.objects.all()).in_bulk([each.payment for each in admissions])
    return [found[each.payment] for each in admissions]


def _fences_of(admissions: Sequence[Admission]) -> list[tuple[Payment, str]]:
    fences = [f"intent:{admission.intent}" for admission in admissions]
    return list(zip(_payments_of(admissions), fences, strict=True))
