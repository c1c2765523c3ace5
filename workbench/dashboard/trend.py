"""How many reviews were overdue, week by week and office by office."""

from datetime import date, timedelta
from typing import NamedTuple

from django.db.models import Count, Q
from django.http import HttpResponse

from reviews.agreements.models import Review
from reviews.casework import queries
from workbench.authority.access import AccessContext
from workbench.authority.rules import permitted_cases
from workbench.ui import charts, formats
from workbench.ui.requests import Request, render_page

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


def overdue_trend(access: AccessContext) -> list[OfficeTrend]:
    """Return the offices that they supervise, or else those that they see, the most overdue first.

    It lacks the reviews that were completed before their agreement was imported.
    """
    days = _days(access)
    reviews = Review.visible_to(access).filter(_open_after(days[0]), due_on__lt=access.today)
    if queries.is_approver(access):
        reviews = reviews.filter(permitted_cases(access, "review.approve", queries.CASE))
    counts = [Count("pk", filter=Q(due_on__lt=day) & _open_after(day)) for day in days]
    by_office = reviews.values_list(f"{queries.CASE}office", f"{queries.CASE}office__label")
    rows = by_office.annotate(**{f"week{n}": count for n, count in enumerate(counts)})
    offices = [OfficeTrend(pk, name, weeks) for pk, name, *weeks in rows if any(weeks)]
    return sorted(offices, key=lambda each: (-each.now, each.name))


def trend(request: Request) -> HttpResponse:
    """Show overdue reviews by week. It reads them all, so the home page loads it separately."""
    offices = overdue_trend(request.access)
    context: dict[str, object] = {"offices": offices[:MOST_OFFICES] if request.htmx else offices}
    if offices:
        totals = [sum(week) for week in zip(*(each.counts for each in offices), strict=True)]
        context["bars"] = charts.bars(
            [formats.day_of_year(d) for d in _days(request.access)], totals
        )
    return render_page(request, "dashboard/trend.html", context)


def _days(access: AccessContext) -> list[date]:
    return [access.today - timedelta(weeks=ago) for ago in range(WEEKS, -1, -1)]


def _open_after(day: date) -> Q:
    return queries.OPEN | queries.DONE & Q(completed_on__gt=day) | Q(superseded_on__gt=day)
