"""The policy's `[reviews]` section: programs, review periods, and the reasons for each status."""

from collections.abc import Iterator, Mapping
from typing import Annotated

from django.utils.translation import gettext as _
from pydantic import Field

from reviews.agreements.models import Agreement
from reviews.codes import REQUIRED_REASONS, Status
from workbench.authority.policy import (
    Document,
    Keys,
    LocalizedText,
    Policy,
    PolicyFault,
    PolicyTable,
    Section,
    localize,
    raise_faults,
)

Months = Annotated[int, Field(ge=1, le=120, strict=True)]
Amount = Annotated[int, Field(ge=0, strict=True)]
# The default range of amounts is in dollars. These currencies have a far smaller unit.
ROUGHLY_A_DOLLAR = {"JPY": 100, "KRW": 1000}
# Imports ignore case and spaces in codes. A length limit inside the pattern would compile to 8 MB.
Code = Annotated[str, Field(pattern=r"^[^\s\p{Lu}\p{C}]+$", max_length=60)]


class Programme(PolicyTable):
    name: LocalizedText
    paper_months: Months | None = None
    renewal_months: Months
    ends_with_per_diem: bool = False
    closed: bool = False
    lowest_amount: Amount | None = None
    highest_amount: Amount | None = None


class Reviews(Section):
    key = "reviews"
    fixed_key_tables = ("statuses",)

    paper_continued_needs_approval: bool
    paper_skipped_within_months: int = Field(ge=0, le=120, strict=True)
    late_entry_days: int = Field(ge=1, le=3650, strict=True)
    pass_up_days: int = Field(ge=1, le=365, strict=True)
    due_soon_days: int = Field(ge=1, le=365, strict=True)
    grace_days: int = Field(ge=0, le=365, strict=True)
    lowest_amount: Amount
    highest_amount: Amount
    programmes: dict[Code, Programme] = Field(min_length=1)
    statuses: dict[Status, LocalizedText] = Field(min_length=len(Status))
    reasons: dict[Status, dict[Code, LocalizedText]]

    @classmethod
    def defaults_in(cls, currency: str) -> Mapping[str, object]:
        dollar = ROUGHLY_A_DOLLAR.get(str(currency), 1)
        return {"lowest_amount": 100 * dollar, "highest_amount": 2500 * dollar}

    @classmethod
    def upgrade_keys(cls, default: Document) -> Iterator[Keys]:
        yield from super().upgrade_keys(default)
        yield from (
            (cls.key, "reasons", status.value, reason) for status, reason in REQUIRED_REASONS
        )

    def check_proposal(self, in_force: Policy) -> None:
        raise_faults(self._faults(in_force))

    def _faults(self, in_force: Policy) -> Iterator[PolicyFault]:
        for status, reason in REQUIRED_REASONS:
            if reason not in self.reasons_for(status):
                why = _("The rules rely on the reason %s, so it must stay.") % reason
                yield PolicyFault((self.key, "reasons", status.value), why)
        for status in (Status.EXPIRED, Status.DECLINED):
            if not self.reasons_for(status):
                why = _("It needs a reason, or no agreement could be given this status.")
                yield PolicyFault((self.key, "reasons", status.value), why)
        for code in self.programmes:
            lowest, highest = self.plausible_amounts(code)
            if lowest > highest:
                why = _("Its lowest amount is above its highest amount.")
                yield PolicyFault((self.key, "programmes", code), why)
        dropped = in_force[Reviews].programmes.keys() - self.programmes.keys()
        in_use = Agreement.objects.filter(programme__in=dropped).order_by("programme")
        for code in in_use.values_list("programme", flat=True).distinct():
            why = _("Agreements use the program %s. Mark it closed instead of removing it.")
            yield PolicyFault((self.key, "programmes"), why % code)

    def plausible_amounts(self, code: str) -> tuple[int, int]:
        """Return the lowest and highest monthly amounts that need no confirmation."""
        program = self.programmes[code]
        return (
            self.lowest_amount if program.lowest_amount is None else program.lowest_amount,
            self.highest_amount if program.highest_amount is None else program.highest_amount,
        )

    def reasons_for(self, status: str) -> dict[str, LocalizedText]:
        return self.reasons.get(Status(status), {})

    def reason_choices(self, status: str) -> dict[str, str]:
        """Return the reasons for a status by code, named in the active language."""
        return {code: localize(name) for code, name in self.reasons_for(status).items()}


def programme_name(code: str, policy: Policy) -> str:
    """Return the program's name in the active language, or its code if it is unknown."""
    programme = policy[Reviews].programmes.get(code)
    return localize(programme.name) if programme else code


def reason_name(code: str, policy: Policy) -> str:
    """Return the reason's name in the active language, or its code if it is unknown."""
    return next((localize(r[code]) for r in policy[Reviews].reasons.values() if code in r), code)
