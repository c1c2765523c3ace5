"""The arithmetic of when the next reviews are due."""

from datetime import date

from reviews.agreements.policy import Programme
from reviews.codes import ReviewKind
from workbench.authority.clock import add_months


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
