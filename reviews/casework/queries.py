"""The filters and queries of the review queue, which other lists and counts share."""

from collections.abc import Collection, Sequence
from datetime import date, datetime, timedelta
from functools import partial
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
from django.db.models.lookups import Range

from reviews.agreements.models import Review
from reviews.agreements.policy import Reviews
from reviews.agreements.rules import program_of
from reviews.codes import ReviewKind, ReviewOutcome, ReviewStage, ReviewState
from reviews.lifecycle import scheduling
from workbench.authority import rules, shapes
from workbench.authority.access import AccessContext
from workbench.authority.actions import Matrix
from workbench.authority.clock import start_of
from workbench.authority.models import Case, CaseGrant, OfficeGrant
from workbench.authority.roles import RANK, Level
from workbench.database import compiled
from workbench.people.caseload import unassigned
from workbench.ui.paging import Order

CASE = "agreement__case__"
# Every decision runs the statements that take these, so they are compiled.
PK, DUE_ON = compiled.Parameter("pk"), compiled.Parameter("due_on")

OPEN = Q(state=ReviewState.OPEN)
DONE = Q(state=ReviewState.COMPLETED)
SUBMITTED = OPEN & Q(stage=ReviewStage.SUBMITTED)
RETURNED = OPEN & Q(stage=ReviewStage.RETURNED)
UNASSIGNED = OPEN & unassigned(CASE)


def overdue(today: date) -> Q:
    return OPEN & Q(due_on__lt=today)


def due_soon(access: AccessContext) -> Q:
    horizon = access.today + timedelta(days=access.policy[Reviews].due_soon_days)
    return OPEN & Q(due_on__range=(access.today, horizon))


def mine(access: AccessContext) -> Q:
    return OPEN & Q(agreement__case__owner=access.person)


def is_approver(access: AccessContext) -> bool:
    return bool(rules.grants_for(access, "review.approve"))


def awaiting_approval(access: AccessContext) -> Q:
    """Match the reviews that await approval: for an approver, only those they can approve."""
    if not is_approver(access):
        return SUBMITTED
    in_authority = rules.permitted_cases(access, "review.approve", CASE)
    return SUBMITTED & in_authority & ~Q(findings__submitted_by=access.person)


def _grants_allowing(access: AccessContext, code: str, levels: Collection[Level]) -> Q:
    """Match the grants, at offices of these levels, that the policy lets take this action."""
    qualified = Q(pk__in=[])
    for role, minimum in access.policy[Matrix].floors.get(code, {}).items():
        high_enough = [level for level in levels if RANK[level] >= RANK[minimum]]
        qualified |= Q(permission__codename=role, content_object__level__in=high_enough)
    return qualified


def approvers(access: AccessContext, case: Case, codes: Sequence[str]) -> set[int]:
    """Return the ids of the people who may take all of these actions on a case.

    A restricted case that has lost all its supervisors can be taken over by any of them.
    """
    holders = OfficeGrant.objects.over(case.office).values_list("user", flat=True)
    people = set.intersection(
        *(set(holders.filter(_grants_allowing(access, c, list(Level)))) for c in codes)
    )
    if not case.restricted:
        return people
    let_in = CaseGrant.objects.filter(content_object=case, user__in=people)
    return set(let_in.values_list("user", flat=True)) or people


def _no_approver_at(access: AccessContext, levels: Collection[Level]) -> Q:
    """Match the reviews whose findings nobody at an office of these levels can approve."""
    others = OfficeGrant.objects.over(OuterRef(f"{CASE}office")).filter(
        _grants_allowing(access, "review.approve", levels),
        ~Q(user=OuterRef("findings__submitted_by")),
    )
    let_in = others.filter(user__casegrant__content_object=OuterRef("agreement"))
    restricted = Q(agreement__case__restricted=True)
    return (restricted & ~Exists(let_in)) | (~restricted & ~Exists(others))


def lacks_approver(access: AccessContext, review: Review) -> bool:
    """Return whether nobody at the review's own office can approve it."""
    level = Level(review.agreement.case.office.level)
    return bool(_lacking_approver(access, level).values(pk=review.pk))


@shapes.statement
def _lacking_approver(access: AccessContext, level: Level) -> QuerySet[Review, Any]:
    return Review.objects.filter(_no_approver_at(access, [level]), pk=PK).values_list("pk")


def waited_too_long(access: AccessContext, *, offices: int = 1) -> datetime:
    """Return the time before which findings have used up the wait allowed to this many offices."""
    days = timedelta(days=access.policy[Reviews].pass_up_days * offices)
    return start_of(access.today - days, access.policy.agency.time_zone)


def levels_below(access: AccessContext) -> list[Level]:
    """Return the office levels below the highest at which the person approves."""
    own = max((RANK[g.level] for g in rules.grants_for(access, "review.approve")), default=0)
    return [level for level in Level if RANK[level] < own]


def passed_up(access: AccessContext) -> Q:
    """Match the findings that are theirs to approve because no office below them has done so."""
    # This repeats the test of the stage, in a form for which PostgreSQL has no statistics, so that
    # it expects few rows. Otherwise it starts parallel workers, which take longer than the page.
    rare = Q(Range(Lower("stage"), [ReviewStage.SUBMITTED.value] * 2))
    return awaiting_approval(access) & rare & _past_offices_below(access)


def _past_offices_below(access: AccessContext) -> Q:
    """Match the findings that have waited `pass_up_days` for each lower office with an approver."""
    levels = levels_below(access)
    past = _no_approver_at(access, levels)
    for turns in range(1, len(levels) + 1):
        waited = Q(stage_at__lt=waited_too_long(access, offices=turns))
        for skipped in combinations(levels, len(levels) - turns):
            past |= waited & _no_approver_at(access, skipped) if skipped else waited
    return past


def last_completion(review: Review) -> date | None:
    """Return the completion date that the review's cycle counts from.

    A renewal counts only from renewals. A paper review counts from either kind.
    """
    found = _completions(review.kind).values(pk=review.agreement_id)
    return max((day for (day,) in found), default=None)


@compiled.statement
def _completions(kind: str) -> QuerySet[Review, Any]:
    done = Review.objects.filter(DONE, agreement=PK, kind__in=[ReviewKind.RENEWAL, kind])
    return done.exclude(outcome=ReviewOutcome.TERMINATED).values_list("completed_on")


def next_awaiting(access: AccessContext, after: int) -> int | None:
    """Return the id of the next review in the person's approval queue, wrapping to the first.

    After a review that was passed up to them, only such reviews count, since the rest have
    approvers of their own.
    """
    for due_on, was_passed_up in _place_in_queue(access).values(pk=after):
        for wraps in (False, True):
            first = _first_in_queue(access, was_passed_up, wraps)
            for (following,) in first.values(due_on=due_on, pk=after):
                return int(following)
    return None


@shapes.statement
def _place_in_queue(access: AccessContext) -> QuerySet[Review, Any]:
    is_passed_up = _past_offices_below(access) if levels_below(access) else Value(False)
    found = Review.visible_to(access).filter(pk=PK)
    return found.values_list("due_on", ExpressionWrapper(is_passed_up, BooleanField()))


@partial(shapes.statement, plan_by_ids=True)
def _first_in_queue(
    access: AccessContext, is_passed_up: bool, wraps: bool
) -> QuerySet[Review, Any]:
    order, tab = Order("due_on", descending=False), passed_up if is_passed_up else awaiting_approval
    others = ~Q(pk=PK) if wraps else order.beyond(DUE_ON, PK)
    return order.sort(Review.visible_to(access).filter(tab(access), others)).values_list("pk")[:1]


def window_ends(review: Review, access: AccessContext) -> date:
    """Return the last day to which the review can be rescheduled without further authority.

    That is the last completion plus the cycle and the grace period. With no completion on record,
    the first review's due date stands in, since it was set by the activation or by an import.
    """
    agreement = review.agreement
    last = last_completion(review)
    due = scheduling.cycle_from(last, program_of(agreement, access)) if last else {}
    first = agreement.reviews.filter(kind=review.kind).earliest("pk")
    return due.get(review.kind, first.due_on) + timedelta(days=access.policy[Reviews].grace_days)
