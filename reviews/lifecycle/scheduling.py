"""When reviews are due, and the writes that open and supersede them as part of other changes."""

from collections.abc import Sequence
from datetime import date
from typing import Any

from reviews.agreements.models import Agreement, Review
from reviews.agreements.policy import Programme
from reviews.agreements.rules import program_of
from reviews.codes import ReviewKind, ReviewOutcome, ReviewState, Status
from workbench.authority.access import AccessContext
from workbench.authority.clock import add_months
from workbench.authority.proofs import Proof
from workbench.database import bulk

WORK_FIELDS = ("stage", "stage_at", "findings_id", "draft_id", "verdict")
# The actions whose proofs allow each of these writes.
COMPLETING_ACTIONS = ("review.approve", "review.submit")
REPLACING_ACTIONS = ("review.reschedule", "review.reschedule_outside", "agreement.correct_status")
OPENING_ACTIONS = (
    *COMPLETING_ACTIONS,
    *REPLACING_ACTIONS,
    "import.agreements",
    "agreement.activate",
    "agreement.reinstate",
)
SUPERSEDING_ACTIONS = (
    *REPLACING_ACTIONS,
    "review.approve",
    "agreement.terminate",
    "agreement.expire",
)


def open_reviews(
    new: Sequence[tuple[Agreement, dict[str, date]]], previous: dict[str, Review], *, proof: Proof
) -> None:
    """Open reviews with these due dates, each following any previous review given for its kind.

    The caller journals their due dates with the change that opens them.
    """
    reviews = []
    for agreement, dues in new:
        _clear_cached_reviews(agreement)
        for kind, due_on in dues.items():
            proof.require_within(*OPENING_ACTIONS, case=agreement.case)
            inherited = _inherited_from(previous[kind]) if kind in previous else {}
            reviews.append(Review(agreement_id=agreement.pk, kind=kind, due_on=due_on, **inherited))
    bulk.insert(reviews)


def _inherited_from(previous: Review) -> dict[str, Any]:
    """Return the link to a previous review and, if it was superseded, its unfinished work."""
    work = WORK_FIELDS if previous.state == ReviewState.SUPERSEDED else ()
    return {"previous_id": previous.pk, **{name: getattr(previous, name) for name in work}}


def supersede(reviews: Sequence[tuple[Proof, Review]]) -> None:
    """Close these reviews without a decision."""
    for proof, review in reviews:
        proof.require_within(*SUPERSEDING_ACTIONS, case=review.agreement.case)
        review.state, review.superseded_on = ReviewState.SUPERSEDED, proof.access.today
        _clear_cached_reviews(review.agreement)
        facts = {"kind": review.kind, "due_on": review.due_on}
        proof.record(review, event="review.supersede", after=facts)
    bulk.update([review for _proof, review in reviews], "state", "superseded_on")


def prefetch_open_reviews(agreements: Sequence[Agreement]) -> None:
    """Fill each agreement's `open_reviews`, in one query."""
    unread = {each.pk: each for each in agreements if "open_reviews" not in vars(each)}
    for agreement in unread.values():
        agreement.open_reviews = {}
    reviews = Review.objects.filter(agreement__in=unread, state=ReviewState.OPEN)
    for review in reviews.order_by("due_on"):
        review.agreement = unread[review.agreement_id]
        review.agreement.open_reviews[review.kind] = review


def newest_reviews(agreement: Agreement) -> dict[str, Review]:
    """Return the agreement's newest review of each kind, whether open or closed."""
    return {review.kind: review for review in agreement.reviews.order_by("pk")}


def dues_on_starting(agreement: Agreement, on: date, access: AccessContext) -> dict[str, date]:
    """Return the due dates of the reviews that closed when it ended, or else of a new cycle."""
    closed = {
        kind: review.due_on
        for kind, review in newest_reviews(agreement).items()
        if review.state == ReviewState.SUPERSEDED or review.outcome == ReviewOutcome.TERMINATED
    }
    if ReviewKind.RENEWAL not in closed or agreement.status == Status.PENDING:
        closed = cycle_from(on, program_of(agreement, access))
    return not_overdue(closed, access.today)


def _clear_cached_reviews(agreement: Agreement) -> None:
    vars(agreement).pop("open_reviews", None)


def cycle_from(day: date, program: Programme) -> dict[str, date]:
    """Return the due date of each kind of review, for a cycle that starts on this day."""
    months = {
        ReviewKind.RENEWAL: program.renewal_months,
        ReviewKind.PAPER: program.paper_months,
    }
    return {kind: add_months(day, length) for kind, length in months.items() if length}


def paper_after(
    day: date, program: Programme, *, renewal_due: date, skipped_within_months: int
) -> dict[str, date]:
    """Return the next paper review's due date, unless the renewal is near enough to replace it."""
    due = cycle_from(day, program).get(ReviewKind.PAPER)
    if due is None or renewal_due <= add_months(due, skipped_within_months):
        return {}
    return {ReviewKind.PAPER: due}


def not_overdue(dues: dict[str, date], today: date) -> dict[str, date]:
    """Move past due dates to today, since nobody could do a review before it was opened."""
    return {kind: max(due_on, today) for kind, due_on in dues.items()}
