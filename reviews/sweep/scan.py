"""Asking the database who the candidates are."""

from collections.abc import Collection, Iterator
from typing import NamedTuple

from django.db.models import Case, OuterRef, QuerySet, Subquery, Value, When

from reviews.agreements.models import Agreement
from reviews.sweep.codes import Leg
from reviews.sweep.legs import Legs

PAGE = 5000


class Candidate(NamedTuple):
    agreement_id: int
    review_id: int | None
    hold: str  # A hold that was waived is named only if no other applies.
    is_ready: bool


def pages(
    legs: Legs, leg: Leg, among: QuerySet[Agreement], *, waived: Collection[str] = ()
) -> Iterator[list[Candidate]]:
    """By key, so that memory stays flat and each page can be a transaction of its own."""
    holds = sorted(legs.holds(leg).items(), key=lambda each: each[0] in waived)
    first_hold = Case(*(When(rule, then=Value(hold)) for hold, rule in holds), default=Value(""))
    # Asked of one agreement at a time. Asked of many, the planner first reads all the open reviews.
    own = Agreement.objects.filter(pk=OuterRef("pk")).values(hold=first_hold)
    found = among.filter(legs.candidate(leg)).order_by("pk")
    rows = found.values_list("pk", legs.trigger(leg), Subquery(own))
    after = 0
    while page := list(rows.filter(pk__gt=after)[:PAGE]):
        yield [Candidate(pk, review, hold, hold in ("", *waived)) for pk, review, hold in page]
        if len(page) < PAGE:
            return
        after = page[-1][0]
