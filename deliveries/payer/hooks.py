"""What the payer needs from payments, which belong to a higher app and so register themselves.

Each method is called with the cases locked, which locks their payments too.
"""

from collections.abc import Collection, Sequence
from datetime import date
from decimal import Decimal
from typing import Protocol

from deliveries.payer.models import Admission
from workbench.authority.models import Case
from workbench.authority.proofs import Proof


class PaymentHooks(Protocol):
    release_action: str  # Whoever may take this action admits payments, and clears their blockers.
    payment_route: str  # The URL name of a payment's page.

    def check(self, admissions: Sequence[Admission], *, proof: Proof) -> dict[int, str]:
        """Return why each payment that may no longer be sent is refused, by its admission's id."""

    def fence(self, admissions: Sequence[Admission], *, proof: Proof) -> None:
        """Fence the admissions' payments, so that nothing can change them."""

    def settle(self, admissions: Sequence[Admission], *, paid: bool, proof: Proof) -> None:
        """Lift the payments' fences, and mark them as paid or as due again."""

    def unblocked(self, months: Collection[tuple[int, date]]) -> None:
        """Wake whatever was waiting for these pairs of a case's id and a month."""

    def has_gone_out(self, case_id: int, month: date) -> bool:
        """Return whether a payment for this month is fenced or was made."""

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
        """Record a monthly payment that the payer made without any admission.

        `payee` is whatever the receipt calls the payee, which may be a name or an id.
        """

    def count_as_unpaid(self, case: Case, month: date, *, origin: str, proof: Proof) -> bool:
        """Record that such a payment never reached its payee, and return whether there was one."""


_registered: list[PaymentHooks] = []


def register(hooks: PaymentHooks) -> None:
    _registered[:] = [hooks]


def payment_hooks() -> PaymentHooks:
    return _registered[0]
