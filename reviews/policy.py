from collections.abc import Iterator, Mapping
from typing import Annotated

from django.utils.translation import gettext as _
from pydantic import Field

from reviews.agreements.models import Agreement
from reviews.codes import NAMED_REASONS, Status
from workbench.authority.policy import (
    Document,
    Fault,
    Keys,
    Policy,
    Rules,
    Section,
    Words,
    refuse,
    say,
)

Months = Annotated[int, Field(ge=1, le=120, strict=True)]
Amount = Annotated[int, Field(ge=0, strict=True)]
# The default range of amounts is in dollars. These currencies have a far smaller unit.
ROUGHLY_A_DOLLAR = {"JPY": 100, "KRW": 1000}
# An import reads codes without their case or spaces. A length in the pattern would take 8 MB.
Code = Annotated[str, Field(pattern=r"^[^\s\p{Lu}\p{C}]+$", max_length=60)]


class Programme(Rules):
    name: Words
    paper_months: Months | None = None
    renewal_months: Months
    ends_with_per_diem: bool = False
    closed: bool = False
    lowest_amount: Amount | None = None
    highest_amount: Amount | None = None


class Reviews(Section):
    key = "reviews"
    catalogues = ("statuses",)

    paper_continued_needs_approval: bool
    paper_skipped_within_months: int = Field(ge=0, le=120, strict=True)
    late_entry_days: int = Field(ge=1, le=3650, strict=True)
    pass_up_days: int = Field(ge=1, le=365, strict=True)
    due_soon_days: int = Field(ge=1, le=365, strict=True)
    grace_days: int = Field(ge=0, le=365, strict=True)
    lowest_amount: Amount
    highest_amount: Amount
    programmes: dict[Code, Programme] = Field(min_length=1)
    statuses: dict[Status, Words] = Field(min_length=len(Status))
    reasons: dict[Status, dict[Code, Words]]

    @classmethod
    def defaults_in(cls, currency: str) -> Mapping[str, object]:
        dollar = ROUGHLY_A_DOLLAR.get(str(currency), 1)
        return {"lowest_amount": 100 * dollar, "highest_amount": 2500 * dollar}

    @classmethod
    def parts(cls, default: Document) -> Iterator[Keys]:
        yield from super().parts(default)
        yield from ((cls.key, "reasons", status.value, reason) for status, reason in NAMED_REASONS)

    def require_fit(self, in_force: Policy) -> None:
        refuse(self._faults(in_force))

    def _faults(self, in_force: Policy) -> Iterator[Fault]:
        for status, reason in NAMED_REASONS:
            if reason not in self.reasons_for(status):
                why = _("The rules rely on the reason %s, so it must stay.") % reason
                yield Fault((self.key, "reasons", status.value), why)
        for status in (Status.EXPIRED, Status.DECLINED):
            if not self.reasons_for(status):
                why = _("It needs a reason, or no agreement could be given this status.")
                yield Fault((self.key, "reasons", status.value), why)
        for code in self.programmes:
            lowest, highest = self.plausible_amounts(code)
            if lowest > highest:
                why = _("Its lowest amount is above its highest amount.")
                yield Fault((self.key, "programmes", code), why)
        dropped = in_force[Reviews].programmes.keys() - self.programmes.keys()
        used = Agreement.objects.filter(programme__in=dropped).order_by("programme")
        for code in used.values_list("programme", flat=True).distinct():
            why = _("Agreements use the programme %s. Mark it closed instead of removing it.")
            yield Fault((self.key, "programmes"), why % code)

    def plausible_amounts(self, code: str) -> tuple[int, int]:
        """Return the lowest and highest monthly amounts that need no confirmation."""
        own = self.programmes[code]
        return (
            self.lowest_amount if own.lowest_amount is None else own.lowest_amount,
            self.highest_amount if own.highest_amount is None else own.highest_amount,
        )

    def reasons_for(self, status: str) -> dict[str, Words]:
        return self.reasons.get(Status(status), {})


def programme_name(code: str, policy: Policy) -> str:
    programme = policy[Reviews].programmes.get(code)
    return say(programme.name) if programme else code


def reason_name(code: str, policy: Policy) -> str:
    return next((say(r[code]) for r in policy[Reviews].reasons.values() if code in r), code)
