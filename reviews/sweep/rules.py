"""The sweep's rules as query filters, which finding, rechecking and warning all share."""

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
from reviews.casework import queries as casework
from reviews.codes import LIVE, Status
from reviews.sweep.models import WARNINGS, Hold, Leg
from reviews.sweep.policy import Sweep
from workbench.authority.clock import add_months, start_of
from workbench.authority.policy import Policy

DAY = timedelta(days=1)
PAGE_SIZE = 5000


class Candidate(NamedTuple):
    agreement_id: int
    review_id: int | None
    hold: str  # Why it is held back. A waived hold is given only if no other applies.
    is_ready: bool


def last_start_lapsed_by(day: date, months: int) -> date:
    """Return the latest date that is not after `day` once the months are added to it."""
    if (day + DAY).day == 1:
        # Every later day of a longer month is clamped to this one.
        return add_months(day + DAY, -months) - DAY
    return add_months(day, -months)


def _notices(kind: str, *about: Any, path: str) -> QuerySet[Delivery]:
    """Return the notices to the current caregiver whose `about` starts with these parts.

    `path` is the lookup from the outer query's model to the agreement, such as "agreement__".
    """
    caregiver = OuterRef(f"{path}caregiver")
    return Delivery.objects.filter(
        Q(recipient=caregiver) | Q(recipient__merged_into=caregiver),
        kind=kind,
        case=OuterRef(f"{path}pk"),
        about__startswith=Concat(*about, output_field=CharField()),
    )


def notices_of_review(kind: str) -> QuerySet[Delivery]:
    """Return a subquery for the notices of this kind about the outer query's review."""
    return _notices(kind, Value("review "), OuterRef("pk"), Value(" "), path="agreement__")


def notices_of_suspension(kind: str) -> QuerySet[Delivery]:
    """Return a subquery for the notices of this kind about the outer agreement's suspension."""
    parts = (Value("suspension "), OuterRef("pk"), Value(" "), OuterRef("status_since"))
    return _notices(kind, *parts, path="")


@dataclass(frozen=True)
class SweepRules:
    """The sweep's rules as of one business day."""

    policy: Policy
    day: date

    @property
    def periods(self) -> Sweep:
        return self.policy[Sweep]

    @property
    def overdue(self) -> Q:
        """Match the reviews that are overdue by more than the grace period."""
        return casework.overdue(self.day - timedelta(days=self.policy[Reviews].grace_days))

    def candidate(self, leg: Leg) -> Q:
        """Match the agreements that meet this leg's rule. None meets that of two legs."""
        programs = self.policy[Reviews].programmes.items()
        handoff = Q(
            status__in=LIVE,
            programme__in=[code for code, each in programs if each.ends_with_per_diem],
            per_diem_from__lte=self.day,
        )
        if leg == Leg.HANDOFF:
            return handoff
        if leg == Leg.SUSPEND:
            return Q(Exists(self.overdue_reviews()), status=Status.ACTIVE) & ~handoff
        lapsed = last_start_lapsed_by(self.day, self.periods.lapse_months)
        return Q(status=Status.SUSPENDED, status_since__lte=lapsed) & ~handoff

    def holds(self, leg: Leg) -> dict[Hold, Q]:
        """Return a filter for each reason to hold a candidate back, in the order of `Hold`."""
        if leg == Leg.HANDOFF:
            return {}
        reviews = Review.objects.filter(agreement=OuterRef("pk"))
        recently = self._start_of(days_ago=self.periods.findings_hold_days)
        holds = {
            Hold.AWAITING: Q(Exists(reviews.filter(casework.SUBMITTED))),
            Hold.FINDINGS: Q(Exists(reviews.filter(casework.OPEN, stage_at__gte=recently))),
            Hold.UNWARNED: ~self._warned(leg),
        }
        return {Hold.REVIEWED: Q(is_reviewed=True), **holds} if leg == Leg.TERMINATE else holds

    def overdue_reviews(self) -> QuerySet[Review]:
        """Return a subquery for the outer agreement's overdue reviews, the oldest first."""
        overdue = Review.objects.filter(self.overdue, agreement=OuterRef("pk"))
        return overdue.order_by("due_on", "pk")

    def overdue_review_id(self, leg: Leg) -> Subquery | Value:
        """Return an expression for the id of a candidate's oldest overdue review, if any."""
        if leg == Leg.HANDOFF:
            return Value(None, output_field=Review._meta.pk)
        return Subquery(self.overdue_reviews().values("pk")[:1])

    def pages(
        self, leg: Leg, among: QuerySet[Agreement], *, waived: Collection[str] = ()
    ) -> Iterator[list[Candidate]]:
        """Yield a leg's candidates in pages, so that each can be handled in its own transaction."""
        holds = sorted(self.holds(leg).items(), key=lambda each: each[0] in waived)
        whens = [When(rule, then=Value(hold)) for hold, rule in holds]
        # Outside a subquery for each agreement, the planner would first read all the open reviews.
        first_hold = Agreement.objects.filter(pk=OuterRef("pk")).values(
            hold=Case(*whens, default=Value(""))
        )
        candidates = among.filter(self.candidate(leg)).order_by("pk")
        rows = candidates.values_list("pk", self.overdue_review_id(leg), Subquery(first_hold))
        after = 0
        while page := list(rows.filter(pk__gt=after)[:PAGE_SIZE]):
            yield [Candidate(pk, review, hold, hold in ("", *waived)) for pk, review, hold in page]
            if len(page) < PAGE_SIZE:
                return
            after = page[-1][0]

    def _warned(self, leg: Leg) -> Q:
        """Match the agreements whose caregiver received this leg's warning early enough."""
        in_time = Q(
            arrived(),
            # `about` ends with the date that the warning promised, which a new policy cannot move.
            LessThanOrEqual(Right("about", 10), self.day.isoformat()),
            moved_at__lt=self._start_of(days_ago=self.periods.warning_days - 1),
        )
        if leg == Leg.TERMINATE:
            return Q(Exists(notices_of_suspension(WARNINGS[leg]).filter(in_time)))
        warnings = notices_of_review(WARNINGS[leg]).filter(in_time)
        return Q(Exists(self.overdue_reviews().filter(Exists(warnings))))

    def _start_of(self, *, days_ago: int) -> datetime:
        return start_of(self.day - timedelta(days=days_ago), self.policy.agency.time_zone)
