"""The date and queue rules, each written once for every list and count that uses it."""

from collections.abc import Collection, Sequence
from datetime import date, datetime, timedelta
from itertools import combinations
from typing import Any

from django.db.models import (
    BooleanField,
    Exists,
    ExpressionWrapper,
    OuterRef,
    Q,
    QuerySet,
    Value,
)
from django.db.models.functions import Lower
from django.db.models.lookups import Exact, Range

from reviews.casework.models import Review
from reviews.codes import Outcome, ReviewKind, ReviewState, Stage
from reviews.policy import Reviews
from workbench.authority import rules
from workbench.authority.access import AccessContext
from workbench.authority.actions import Matrix
from workbench.authority.clock import start_of
from workbench.authority.models import Case, CaseGrant, OfficeGrant
from workbench.authority.roles import RANK, Level
from workbench.database import compiled
from workbench.database.compiled import Given
from workbench.people.caseload import unassigned
from workbench.ui.paging import Order

CASE = "agreement__case__"

OPEN = Q(state=ReviewState.OPEN)
DONE = Q(state=ReviewState.COMPLETED)
# Completed reviews keep this stage, so the planner would expect most open ones to have it, and
# read them all. It has no statistics for the last test, which it therefore takes for a rare thing.
SUBMITTED = OPEN & Q(stage=Stage.SUBMITTED) & Q(Exact(Lower("stage"), Stage.SUBMITTED.value))
RETURNED = OPEN & Q(stage=Stage.RETURNED)
UNASSIGNED = OPEN & unassigned(CASE)


def overdue(today: date) -> Q:
    return OPEN & Q(due_on__lt=today)


def due_soon(access: AccessContext) -> Q:
    horizon = access.today + timedelta(days=access.policy[Reviews].due_soon_days)
    return OPEN & Q(due_on__range=(access.today, horizon))


def mine(access: AccessContext) -> Q:
    return OPEN & Q(agreement__case__owner=access.person)


def approves(access: AccessContext) -> bool:
    return bool(rules.grants_for(access, "review.approve"))


def awaiting(access: AccessContext) -> Q:
    """For an approver, what they can approve, from the offices below theirs too."""
    if not approves(access):
        return SUBMITTED
    in_reach = rules.cases_in_reach(access, "review.approve", CASE)
    return SUBMITTED & in_reach & ~Q(findings__submitted_by=access.person)


def _qualifying(access: AccessContext, code: str, levels: Collection[Level]) -> Q:
    """Match the grants, at offices of these levels, that the policy lets take this action."""
    qualified = Q(pk__in=[])
    for role, floor in access.policy[Matrix].floors.get(code, {}).items():
        high_enough = [level for level in levels if RANK[level] >= RANK[floor]]
        qualified |= Q(permission__codename=role, content_object__level__in=high_enough)
    return qualified


def approvers(access: AccessContext, case: Case, codes: Sequence[str]) -> set[int]:
    """Return the ids of the people who may take all of these actions on a case.

    A restricted case that has lost all its supervisors can be taken over by any of them.
    """
    over_it = OfficeGrant.objects.filter(
        Q(content_object__in=[case.office_id, case.office.parent_id])
        | Q(content_object__level=Level.STATE),
        user__is_active=True,
    ).values_list("user", flat=True)
    people = set.intersection(
        *(set(over_it.filter(_qualifying(access, c, list(Level)))) for c in codes)
    )
    if not case.restricted:
        return people
    let_in = CaseGrant.objects.filter(content_object=case, user__in=people)
    return set(let_in.values_list("user", flat=True)) or people


def no_approver_below(access: AccessContext, levels: Collection[Level]) -> Q:
    """Reviews whose findings nobody at an office of these levels can approve."""
    others = OfficeGrant.objects.filter(
        _qualifying(access, "review.approve", levels),
        Q(content_object=OuterRef(f"{CASE}office"))
        | Q(content_object=OuterRef(f"{CASE}office__parent")),
        ~Q(user=OuterRef("findings__submitted_by")),
        user__is_active=True,
    )
    let_in = others.filter(user__casegrant__content_object=OuterRef("agreement"))
    restricted = Q(agreement__case__restricted=True)
    return (restricted & ~Exists(let_in)) | (~restricted & ~Exists(others))


def lacks_approver(access: AccessContext, review: Review) -> bool:
    """Return whether nobody at the review's own office can approve it."""
    level = Level(review.agreement.case.office.level)
    return bool(_unaided(access.outlook, level).values(pk=review.pk))


@compiled.lookup
def _unaided(access: AccessContext, level: Level) -> QuerySet[Review, Any]:
    unaided = no_approver_below(access, [level])
    return Review.objects.filter(unaided, pk=Given("pk")).values_list("pk")


def waited_too_long(access: AccessContext, *, offices: int = 1) -> datetime:
    """Return the time before which findings have used up the wait allowed to this many offices."""
    days = timedelta(days=access.policy[Reviews].pass_up_days * offices)
    return start_of(access.today - days, access.policy.agency.time_zone)


def levels_below(access: AccessContext) -> list[Level]:
    """Below the highest office at which they approve."""
    own = max((RANK[g.level] for g in rules.grants_for(access, "review.approve")), default=0)
    return [level for level in Level if RANK[level] < own]


def passed_up(access: AccessContext) -> Q:
    """Match the findings that are theirs to approve because no office below them has done so."""
    # As in `SUBMITTED`, but rarer still. Expecting thousands, the planner starts parallel workers,
    # which takes longer than the whole page.
    rare = Q(Range(Lower("stage"), [Stage.SUBMITTED.value] * 2))
    return awaiting(access) & rare & _past_offices_below(access)


def _past_offices_below(access: AccessContext) -> Q:
    """Each office below theirs that has an approver gets its turn, of `pass_up_days`, first."""
    levels = levels_below(access)
    past = no_approver_below(access, levels)
    for turns in range(1, len(levels) + 1):
        waited = Q(stage_at__lt=waited_too_long(access, offices=turns))
        for skipped in combinations(levels, len(levels) - turns):
            past |= waited & no_approver_below(access, skipped) if skipped else waited
    return past


def last_completion(review: Review) -> date | None:
    """The completion that its cycle counts from. A paper review does not move a renewal."""
    found = _completions(review.kind).values(agreement=review.agreement_id)
    return max((day for (day,) in found), default=None)


@compiled.lookup
def _completions(kind: str) -> QuerySet[Review, Any]:
    done = Review.objects.filter(
        DONE, agreement=Given("agreement"), kind__in=[ReviewKind.RENEWAL, kind]
    )
    return done.exclude(outcome=Outcome.TERMINATED).values_list("completed_on")


def was_overdue(review: Review, day: date) -> bool:
    """Whether this open review was overdue on that day, however it has been moved since."""
    slot: Review | None = review
    while slot and slot.outcome in ("", Outcome.TERMINATED):
        if slot.due_on < day <= (slot.superseded_on or slot.completed_on or day):
            return True
        slot = slot.previous
    return False


def next_awaiting(access: AccessContext, after: int) -> int | None:
    """The id of the one that follows in their queue, or else of its first.

    One that was passed up to them leads only to another: the rest have approvers of their own.
    """
    for due_on, was_passed_up in _place_in_queue(access.outlook).values(pk=after):
        for is_onward in (True, False):
            first = _first_awaiting(access.outlook, was_passed_up, is_onward)
            for (following,) in first.values(key=due_on, pk=after):
                return int(following)
    return None


@compiled.lookup
def _place_in_queue(access: AccessContext) -> QuerySet[Review, Any]:
    was_passed_up = _past_offices_below(access) if levels_below(access) else Value(False)
    found = Review.visible_to(access).filter(pk=Given("pk"))
    return found.values_list("due_on", ExpressionWrapper(was_passed_up, BooleanField()))


@compiled.view
def _first_awaiting(
    access: AccessContext, is_passed_up: bool, is_onward: bool
) -> QuerySet[Review, Any]:
    order, tab = Order("due_on", descending=False), passed_up if is_passed_up else awaiting
    queue = order.sort(Review.visible_to(access).filter(tab(access)))
    return queue.filter(order.beyond() if is_onward else ~Q(pk=Given("pk"))).values_list("pk")[:1]
