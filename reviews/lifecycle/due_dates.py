"""When the next reviews fall due."""

from datetime import date

from reviews.agreements.policy import Programme
from reviews.codes import ReviewKind
from workbench.authority.clock import add_months


def cycle_from(day: date, programme: Programme) -> dict[str, date]:
    """A whole new cycle, as a renewal begins."""
    months = {
        ReviewKind.RENEWAL: programme.renewal_months,
        ReviewKind.PAPER: programme.paper_months,
    }
    return {kind: add_months(day, length) for kind, length in months.items() if length}


def paper_after(
    day: date, programme: Programme, *, renewal_due: date, skipped_within_months: int
) -> dict[str, date]:
    """The next paper review, unless the renewal comes soon enough to stand in for it."""
    due = cycle_from(day, programme).get(ReviewKind.PAPER)
    if due is None or renewal_due <= add_months(due, skipped_within_months):
        return {}
    return {ReviewKind.PAPER: due}


def not_overdue(dues: dict[str, date], today: date) -> dict[str, date]:
    """Move past due dates to today, since nobody could do a review before it was opened."""
    return {kind: max(due_on, today) for kind, due_on in dues.items()}
