"""Findings hold the sweep back only for a time, so whoever can decide them is told when it ends."""

from datetime import date, timedelta

from reviews.chain.models import Review
from reviews.codes import Status
from reviews.policy import Reviews
from reviews.sweep.policy import Sweep
from workbench.authority.clock import add_months, business_day
from workbench.authority.standing import Standing


def exposed_from(review: Review, standing: Standing) -> date | None:
    """The first day that a sweep could act while these findings await approval, if it is near."""
    if not (review.awaits_approval and review.stage_at):
        return None
    agreement, policy = review.agreement, standing.policy
    hold = timedelta(days=policy[Sweep].findings_hold_days + 1)
    if agreement.status == Status.ACTIVE:
        candidate_from = review.due_on + timedelta(days=policy[Reviews].grace_days + 1)
    else:
        candidate_from = add_months(agreement.status_since, policy[Sweep].lapse_months)
    day = max(candidate_from, business_day(review.stage_at, policy.agency.time_zone) + hold)
    is_handed_off = agreement.per_diem_from and agreement.per_diem_from <= day
    if agreement.is_reviewed or is_handed_off or day > standing.today + hold:
        return None
    return day
