"""What can be read from a receipt in a form that is not ours."""

import re
from dataclasses import dataclass
from decimal import Decimal
from functools import cached_property
from typing import Any

from deliveries.older.texts import Number, meaning

# A request can succeed and pay nothing: a hold that was never bound is one.
UNPAID = (
    *("live", "expired", "released", "noncommit"),
    *("pending", "failed", "rejected", "declined", "cancelled", "canceled"),
    *("held", "queued", "processing", "error", "denied", "refused", "void", "voided"),
)
_AMOUNT = re.compile(r"[0-9]{1,12}(\.[0-9]{1,2}0*)?")


@dataclass(frozen=True)
class Receipt:
    text: str
    status: int | None = None  # One that a person brings has none.

    @cached_property
    def facts(self) -> dict[str, Any]:
        value = meaning(self.text)
        return value if isinstance(value, dict) else {}

    def says(self, name: str) -> str:
        value = self.facts.get(name)
        if isinstance(value, Number):
            return str(value.value)
        return value if isinstance(value, str) else ""

    @property
    def shows_payment(self) -> bool:
        words = (self.says(name).lower() for name in ("state", "status", "outcome"))
        # 202 says only that the request was taken in.
        succeeded = self.status is None or (200 <= self.status < 300 and self.status != 202)
        is_denied = any(self.facts.get(name) is False for name in ("ok", "success", "paid"))
        is_nothing = self.amount == 0
        return succeeded and not (is_denied or is_nothing or any(w in UNPAID for w in words))

    @property
    def amount(self) -> Decimal | None:
        return Decimal(said) if _AMOUNT.fullmatch(said := self.says("amount")) else None
