"""The sweep's rules. Each is one Q over `Agreement`, for the scan, the recheck and the warnings."""

from collections.abc import Collection, Iterator
from dataclasses import dataclass
from datetime import date, datetime, timedelta
from typing import Any, NamedTuple

from django.db.models import Case, CharField, Exists, OuterRef, Q, QuerySet, Subquery, Value, When
from django.db.models.functions import Concat, Right
from django.db.models.lookups import LessThanOrEqual

from deliveries.ledger.models import Delivery
from deliveries.ledger.queries import arrived
from reviews.agreements.models import Agreement, Review
from reviews.agreements.policy import Reviews
from reviews.casework import queries as chain
from reviews.codes import LIVE, Status
from reviews.sweep.codes import WARNINGS, Hold, Leg
from reviews.sweep.policy import Sweep
from workbench.authority.clock import add_months, start_of
from workbench.authority.policy import Policy

DAY = timedelta(days=1)


def last_start_lapsed_by(day: date, months: int) -> date:
    """The latest date that, with the months added, is not after this day."""
    if (day + DAY).day == 1:
        # Every later day of a longer month is clamped to this one.
        return add_months(day + DAY, -months) - DAY
    return add_months(day, -months)


def notices(kind: str, *about: Any, agreement: str) -> QuerySet[Delivery]:
    """Those to the present caregiver, whose `about` starts with these parts.

    `agreement` leads to it from the outer query, as in "agreement__".
    """
    caregiver = OuterRef(f"{agreement}caregiver")
    return Delivery.objects.filter(
        Q(recipient=caregiver) | Q(recipient__merged_into=caregiver),
        kind=kind,
        case=OuterRef(f"{agreement}pk"),
        about__startswith=Concat(*about, output_field=CharField()),
    )


def notices_of_review(kind: str) -> QuerySet[Delivery]:
    return notices(kind, Value("review "), OuterRef("pk"), Value(" "), agreement="agreement__")


def notices_of_suspension(kind: str) -> QuerySet[Delivery]:
    parts = (Value("suspension "), OuterRef("pk"), Value(" "), OuterRef("status_since"))
    return notices(kind, *parts, agreement="")


@dataclass(frozen=True)
class SweepRules:
    """The rules as of one business day."""

    policy: Policy
    day: date

    @property
    def periods(self) -> Sweep:
        return self.policy[Sweep]

    @property
    def overdue(self) -> Q:
        """Over `Review`."""
        return chain.overdue(self.day - timedelta(days=self.policy[Reviews].grace_days))

    def candidate(self, leg: Leg) -> Q:
        """An agreement is a candidate for one leg at most."""
        programmes = self.policy[Reviews].programmes.items()
        handoff = Q(
            status__in=LIVE,
            programme__in=[code for code, each in programmes if each.ends_with_per_diem],
            per_diem_from__lte=self.day,
        )
        if leg == Leg.HANDOFF:
            return handoff
        if leg == Leg.SUSPEND:
            return Q(Exists(self.overdue_reviews()), status=Status.ACTIVE) & ~handoff
        lapsed = last_start_lapsed_by(self.day, self.periods.lapse_months)
        return Q(status=Status.SUSPENDED, status_since__lte=lapsed) & ~handoff

    def holds(self, leg: Leg) -> dict[Hold, Q]:
        """What holds a candidate back, in the order of `Hold`."""
        if leg == Leg.HANDOFF:
            return {}
        reviews = Review.objects.filter(agreement=OuterRef("pk"))
        lately = self._start_of(days_ago=self.periods.findings_hold_days)
        holds = {
            Hold.AWAITING: Q(Exists(reviews.filter(chain.SUBMITTED))),
            Hold.FINDINGS: Q(Exists(reviews.filter(chain.OPEN, stage_at__gte=lately))),
            Hold.UNWARNED: ~self._warned(leg),
        }
        return {Hold.REVIEWED: Q(is_reviewed=True), **holds} if leg == Leg.TERMINATE else holds

    def overdue_reviews(self) -> QuerySet[Review]:
        """Of the outer query's agreement, the longest overdue first."""
        overdue = Review.objects.filter(self.overdue, agreement=OuterRef("pk"))
        return overdue.order_by("due_on", "pk")

    def trigger(self, leg: Leg) -> Subquery | Value:
        """The id of the review behind a candidate: for a lapse, one that is still overdue."""
        if leg == Leg.HANDOFF:
            return Value(None, output_field=Review._meta.pk)
        return Subquery(self.overdue_reviews().values("pk")[:1])

    def _warned(self, leg: Leg) -> Q:
        in_time = Q(
            arrived(),
            # A warning's `about` ends with the day that it names, which binds a later policy too.
            LessThanOrEqual(Right("about", 10), self.day.isoformat()),
            moved_at__lt=self._start_of(days_ago=self.periods.warning_days - 1),
        )
        if leg == Leg.TERMINATE:
            return Q(Exists(notices_of_suspension(WARNINGS[leg]).filter(in_time)))
        warnings = notices_of_review(WARNINGS[leg]).filter(in_time)
        return Q(Exists(self.overdue_reviews().filter(Exists(warnings))))

    def _start_of(self, *, days_ago: int) -> datetime:
        return start_of(self.day - timedelta(days=days_ago), self.policy.agency.time_zone)


PAGE = 5000


class Candidate(NamedTuple):
    agreement_id: int
    review_id: int | None
    hold: str  # A hold that was waived is named only if no other applies.
    is_ready: bool


def pages(
    legs: SweepRules, leg: Leg, among: QuerySet[Agreement], *, waived: Collection[str] = ()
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
