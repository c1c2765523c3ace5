"""The date and queue rules, each written once for every list and count that uses it."""

from collections.abc import Collection
from datetime import date, timedelta
from typing import Any

from django.db.models import Exists, OuterRef, Q, QuerySet

from reviews.chain.models import Review
from reviews.codes import Kind, Outcome, Stage, State
from reviews.policy import Reviews
from workbench.authority import rules
from workbench.authority.actions import Matrix
from workbench.authority.models import OfficeGrant
from workbench.authority.roles import RANK, Level
from workbench.authority.standing import Standing
from workbench.database import compiled
from workbench.database.compiled import Given
from workbench.pages.paging import Order
from workbench.people.caseload import unassigned

CASE = "agreement__case__"

OPEN = Q(state=State.OPEN)
DONE = Q(state=State.COMPLETED)
SUBMITTED = OPEN & Q(stage=Stage.SUBMITTED)
RETURNED = OPEN & Q(stage=Stage.RETURNED)
UNASSIGNED = OPEN & unassigned(CASE)


def overdue(today: date) -> Q:
    return OPEN & Q(due_on__lt=today)


def due_soon(standing: Standing) -> Q:
    horizon = standing.today + timedelta(days=standing.policy[Reviews].due_soon_days)
    return OPEN & Q(due_on__range=(standing.today, horizon))


def mine(standing: Standing) -> Q:
    return OPEN & Q(agreement__case__owner=standing.person)


def approves(standing: Standing) -> bool:
    return bool(rules.grants_for(standing, "review.approve"))


def awaiting(standing: Standing) -> Q:
    """For an approver, what they can approve, from the offices below theirs too."""
    if not approves(standing):
        return SUBMITTED
    in_reach = rules.cases_in_reach(standing, "review.approve", CASE)
    return SUBMITTED & in_reach & ~Q(findings__submitted_by=standing.person)


def no_approver_below(standing: Standing, levels: Collection[Level]) -> Q:
    """Submissions that nobody at an office of these levels can approve, so they go higher."""
    floors = standing.policy[Matrix].floors.get("review.approve", {})
    qualified = Q(pk__in=[])
    for role, floor in floors.items():
        high_enough = [level for level in levels if RANK[level] >= RANK[floor]]
        qualified |= Q(permission__codename=role, content_object__level__in=high_enough)
    others = OfficeGrant.objects.filter(
        qualified,
        Q(content_object=OuterRef(f"{CASE}office"))
        | Q(content_object=OuterRef(f"{CASE}office__parent")),
        ~Q(user=OuterRef("findings__submitted_by")),
        user__is_active=True,
    )
    let_in = others.filter(user__casegrant__content_object=OuterRef("agreement"))
    return SUBMITTED & (
        Q(~Exists(others), agreement__case__restricted=False)
        | Q(~Exists(let_in), agreement__case__restricted=True)
    )


def is_passed_up(standing: Standing, review: Review) -> bool:
    """Whether nobody at its own office can approve it."""
    level = Level(review.agreement.case.office.level)
    return bool(_unaided(standing.outlook, level).values(pk=review.pk))


@compiled.lookup
def _unaided(standing: Standing, level: Level) -> QuerySet[Review, Any]:
    unaided = no_approver_below(standing, [level])
    return Review.objects.filter(unaided, pk=Given("pk")).values_list("pk")


def passed_up(standing: Standing) -> Q | None:
    """What is theirs to approve because no lower office can. None for a county's own staff."""
    own = max((RANK[g.level] for g in rules.grants_for(standing, "review.approve")), default=0)
    below = [level for level in Level if RANK[level] < own]
    return awaiting(standing) & no_approver_below(standing, below) if below else None


def last_completion(review: Review) -> date | None:
    """The completion that its cycle counts from. A paper review does not move a renewal."""
    found = _completions(review.kind).values(agreement=review.agreement_id)
    return max((day for (day,) in found), default=None)


@compiled.lookup
def _completions(kind: str) -> QuerySet[Review, Any]:
    done = Review.objects.filter(DONE, agreement=Given("agreement"), kind__in=[Kind.RENEWAL, kind])
    return done.exclude(outcome=Outcome.TERMINATED).values_list("completed_on")


def was_overdue(review: Review, day: date) -> bool:
    """Whether this open review was overdue on that day, however it has been moved since."""
    slot: Review | None = review
    while slot and slot.outcome in ("", Outcome.TERMINATED):
        if slot.due_on < day <= (slot.superseded_on or slot.completed_on or day):
            return True
        slot = slot.previous
    return False


def next_awaiting(standing: Standing, after: int) -> int | None:
    """The id of the one that follows in the queue, or of its first."""
    visible, order = Review.visible_to(standing), Order("due_on", descending=False)
    queue = order.sort(visible.filter(awaiting(standing))).values_list("pk", flat=True)
    due_on = visible.filter(pk=after).values_list("due_on", flat=True).first()
    if due_on and (following := queue.filter(order.beyond(due_on, after)).first()):
        return int(following)
    return queue.first()
