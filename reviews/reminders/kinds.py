"""The scheduled notices. One rule for each says who needs it, at the tick and at the claim."""

from collections.abc import Sequence
from datetime import date, timedelta
from typing import Any, ClassVar, NamedTuple

from django.db.models import Exists, F, OuterRef, Q, QuerySet

from deliveries.attention.models import closed
from deliveries.attention.queries import day_has_passed
from deliveries.codes import Obstacle
from deliveries.ledger.models import Delivery
from deliveries.ledger.queries import NOT_SENT, found
from deliveries.notices import Fact
from reviews.agreements.models import Agreement, Review
from reviews.casework import queries as chain
from reviews.codes import LIVE, ReviewKind
from reviews.reminders.policy import Reminders
from reviews.sweep.codes import WARNINGS, Hold, Leg
from reviews.sweep.policy import Sweep
from reviews.sweep.rules import SweepRules, notices_of_review, notices_of_suspension
from workbench.authority.access import AccessContext


class Wanted(NamedTuple):
    agreement: Agreement
    topic: str  # As `notices_of_review` and `notices_of_suspension` look it up.
    names: date  # The day that the reader is told to act by.
    facts: dict[str, Fact]
    fell_due: date | None = None  # A warning falls due on the day that it is found to be owed.


class Scheduled:
    code: ClassVar[str]
    path: ClassVar[str]  # From the rows that it is about to their agreement.
    # Which earlier notices make another needless. A warning that was dropped as moot does not,
    # since the sweep waits for one; and one that was issued again is judged by its successor.
    enough: ClassVar[Q] = Q(successor=None) & ~Q(obstacle=Obstacle.MOOT)

    def relevant(self, access: AccessContext) -> QuerySet[Any]:
        raise NotImplementedError

    def issued(self) -> QuerySet[Delivery]:
        """Those in the ledger about the outer query's row."""
        return notices_of_review(self.code)

    def describe(self, row: Any, access: AccessContext) -> Wanted:
        raise NotImplementedError

    def owed(self, access: AccessContext) -> QuerySet[Any]:
        # One that never went cannot be reissued once its day has passed, so closing it makes way.
        spent = (
            Q(closed(), day_has_passed(access.today))
            & (Q(state__in=NOT_SENT) | found(arrived=False))
            & ~Q(obstacle__in=[Obstacle.BY_HAND, Obstacle.ARRIVED])
        )
        return self.relevant(access).filter(~Exists(self.issued().filter(self.enough & ~spent)))

    def read(self, rows: QuerySet[Any], ids: Sequence[int], access: AccessContext) -> list[Wanted]:
        """Those of the rows that belong to these agreements."""
        related = (f"{self.path}{name}" for name in Agreement.loaded_with)
        rows = rows.filter(Q((f"{self.path}pk__in", ids))).select_related(*related)
        return [self.describe(row, access) for row in rows.order_by("pk")]

    def recheck(self, rows: Sequence[Delivery], access: AccessContext) -> dict[int, str]:
        """A notice is moot once its matter is settled, or the day that it names has gone by."""
        ids = [row.case_id for row in rows if row.case_id]
        wanted = self.read(self.relevant(access), ids, access)
        still = {(each.topic, each.agreement.caregiver_id) for each in wanted}
        moot: dict[int, str] = {}
        for row in rows:
            topic, _, names = row.about.rpartition(" ")
            if (topic, row.recipient_id) not in still or names < access.today.isoformat():
                moot[row.pk] = Obstacle.MOOT
        return moot


class RenewalReminder(Scheduled):
    code = "renewal_reminder"
    path = "agreement__"
    enough = Q()

    def relevant(self, access: AccessContext) -> QuerySet[Review]:
        ahead = _ahead(access)
        ending = SweepRules(access.policy, access.today).candidate(Leg.HANDOFF)
        return Review.objects.filter(
            chain.OPEN & ~chain.SUBMITTED,
            # The system that it came from was responsible until it was imported.
            Q(agreement__imported_on=None) | Q(due_on__gte=F("agreement__imported_on") + ahead),
            ~Exists(Agreement.objects.filter(ending, pk=OuterRef("agreement"))),
            kind=ReviewKind.RENEWAL,
            due_on__range=(access.today, access.today + ahead),
            agreement__status__in=LIVE,
        )

    def describe(self, review: Review, access: AccessContext) -> Wanted:
        due_on, topic = review.due_on, f"review {review.pk}"
        return Wanted(review.agreement, topic, due_on, {"due_on": due_on}, due_on - _ahead(access))


class SuspensionWarning(Scheduled):
    code = WARNINGS[Leg.SUSPEND]
    path = "agreement__"

    def relevant(self, access: AccessContext) -> QuerySet[Review]:
        legs = _once_warned(access)
        at_risk = _at_risk(legs, Leg.SUSPEND).filter(pk=OuterRef("agreement"))
        # With both reviews overdue, the family hears of the one that has waited longer.
        return Review.objects.filter(
            Exists(at_risk.alias(first=legs.trigger(Leg.SUSPEND)).filter(first=OuterRef("pk"))),
            legs.overdue,
        )

    def describe(self, review: Review, access: AccessContext) -> Wanted:
        day = _once_warned(access).day
        facts: dict[str, Fact] = {"due_on": review.due_on, "effective_on": day}
        return Wanted(review.agreement, f"review {review.pk}", day, facts)


class LapseWarning(Scheduled):
    code = WARNINGS[Leg.TERMINATE]
    path = ""

    def relevant(self, access: AccessContext) -> QuerySet[Agreement]:
        return _at_risk(_once_warned(access), Leg.TERMINATE)

    def issued(self) -> QuerySet[Delivery]:
        return notices_of_suspension(self.code)

    def describe(self, agreement: Agreement, access: AccessContext) -> Wanted:
        day, since = _once_warned(access).day, agreement.status_since
        facts: dict[str, Fact] = {"suspended_on": since, "effective_on": day}
        return Wanted(agreement, f"suspension {agreement.pk} {since}", day, facts)


def _ahead(access: AccessContext) -> timedelta:
    return timedelta(days=access.policy[Reminders].renewal_days)


def _once_warned(access: AccessContext) -> SweepRules:
    """The rules as of the first day that a warning delivered today allows."""
    wait = timedelta(days=access.policy[Sweep].warning_days)
    return SweepRules(access.policy, access.today + wait)


def _at_risk(legs: SweepRules, leg: Leg) -> QuerySet[Agreement]:
    """Candidates that nothing but the lack of a warning would hold back."""
    others = (~rule for hold, rule in legs.holds(leg).items() if hold != Hold.UNWARNED)
    return Agreement.objects.filter(legs.candidate(leg), *others)


REMINDER, SUSPENSION, LAPSE = SCHEDULED = RenewalReminder(), SuspensionWarning(), LapseWarning()
