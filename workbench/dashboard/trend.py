"""How many reviews were overdue, week by week and office by office."""

from dataclasses import dataclass
from datetime import date, timedelta
from typing import Any, NamedTuple

from django.db.models import Count, Q, QuerySet

from reviews.agreements.models import Review
from reviews.casework import queries
from workbench.authority.access import AccessContext
from workbench.authority.rules import permitted_cases
from workbench.ui import charts, formats

WEEKS = 10
MOST_OFFICES = 8


class OfficeTrend(NamedTuple):
    pk: int
    name: str
    counts: list[int]

    @property
    def now(self) -> int:
        return self.counts[-1]

    @property
    def change(self) -> str:
        """Return the change since four weeks ago, with its sign."""
        return f"{change:+,}" if (change := self.now - self.counts[-5]) else "0"

    @property
    def points(self) -> str:
        return charts.sparkline(self.counts)


@dataclass(frozen=True)
class OverdueTrend:
    days: list[date]
    offices: list[OfficeTrend]  # The most overdue first.

    @property
    def bars(self) -> list[charts.Bar]:
        totals = [sum(week) for week in zip(*(each.counts for each in self.offices), strict=True)]
        return charts.bars([formats.day_of_year(day) for day in self.days], totals)

    @property
    def worst(self) -> list[OfficeTrend]:
        return self.offices[:MOST_OFFICES]


def overdue_trend(access: AccessContext) -> OverdueTrend:
    """Return the trend for the offices that they supervise, or else for those that they see.

    It lacks the reviews that were completed before their agreement was imported.
    """
    rows = _by_office(access)
    offices = [OfficeTrend(pk, name, weeks) for pk, name, *weeks in rows if any(weeks)]
    return OverdueTrend(_days(access), sorted(offices, key=lambda each: (-each.now, each.name)))


def _days(access: AccessContext) -> list[date]:
    return [access.today - timedelta(weeks=ago) for ago in range(WEEKS, -1, -1)]


def _by_office(access: AccessContext) -> QuerySet[Review, Any]:
    days = _days(access)
    reviews = Review.visible_to(access).filter(_open_after(days[0]), due_on__lt=access.today)
    if queries.is_approver(access):
        reviews = reviews.filter(permitted_cases(access, "review.approve", queries.CASE))
    counts = {
        f"week{n}": Count("pk", filter=Q(due_on__lt=day) & _open_after(day))
        for n, day in enumerate(days)
    }
    office = f"{queries.CASE}office"
    return reviews.values_list(office, f"{office}__label").annotate(**counts)


def _open_after(day: date) -> Q:
    return queries.OPEN | queries.DONE & Q(completed_on__gt=day) | Q(superseded_on__gt=day)
