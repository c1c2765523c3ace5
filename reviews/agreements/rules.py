"""The rules that every change to an agreement must meet, whether a person or the sweep makes it."""

from datetime import date

from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy

from reviews.agreements.models import Agreement
from reviews.agreements.policy import Programme, Reviews
from reviews.codes import REVIEW_OVERDUE, SUSPENSION_LAPSED, Status
from workbench.authority.access import AccessContext
from workbench.authority.clock import add_months
from workbench.authority.refusals import Conflict, Invalid
from workbench.ui import formats

NO_PER_DIEM = gettext_lazy("A per diem does not end agreements in this program.")

# The action that each change of status needs. An agreement can be suspended again for a new reason.
# No entry leads to active, so a mistake in this table cannot start payments.
TRANSITION_ACTIONS: dict[tuple[str, str], str] = {
    (Status.PENDING, Status.DECLINED): "agreement.decline",
    (Status.ACTIVE, Status.SUSPENDED): "agreement.suspend",
    (Status.SUSPENDED, Status.SUSPENDED): "agreement.suspend",
    (Status.ACTIVE, Status.TERMINATED): "agreement.terminate",
    (Status.SUSPENDED, Status.TERMINATED): "agreement.terminate",
    (Status.ACTIVE, Status.EXPIRED): "agreement.expire",
    (Status.SUSPENDED, Status.EXPIRED): "agreement.expire",
}


def action_for(agreement: Agreement, status: Status) -> str:
    """Return the code of the action that gives the agreement this status, or refuse."""
    if code := TRANSITION_ACTIONS.get((agreement.status, status)):
        return code
    raise Conflict(
        _("An agreement that is %(now)s cannot become %(then)s.")
        % {"now": agreement.get_status_display().lower(), "then": status.label.lower()}
    )


def action_to_start(agreement: Agreement) -> str:
    """Return the code of the one action that can make the agreement active, or refuse."""
    status, reason = agreement.status, agreement.status_reason
    if status == Status.PENDING:
        return "agreement.activate"
    if (status, reason) == (Status.SUSPENDED, REVIEW_OVERDUE):
        return "agreement.reinstate_after_review"
    if status == Status.SUSPENDED or (status, reason) == (Status.TERMINATED, SUSPENSION_LAPSED):
        return "agreement.reinstate"
    if status == Status.ACTIVE:
        raise Conflict(_("This agreement is already active."))
    raise Conflict(_("This agreement has ended. Only a new agreement can start payments again."))


def check_startable(agreement: Agreement, access: AccessContext) -> None:
    if agreement.status_reason == REVIEW_OVERDUE and not agreement.is_reviewed:
        raise Conflict(_("The overdue review must be completed first."))
    if (first := earliest_start(agreement)) > access.today:
        raise Conflict(
            _("This agreement cannot start before %s.") % formats.day(first, access.policy)
        )


def plausible_starts(today: date) -> tuple[date, date]:
    """Return the first and last day on which a new agreement may start."""
    return add_months(today, -12), add_months(today, 12)


def earliest_start(agreement: Agreement) -> date:
    return max(agreement.start_date, agreement.status_since)


def program_of(agreement: Agreement, access: AccessContext) -> Programme:
    return access.policy[Reviews].programmes[agreement.programme]


def per_diem_applies(agreement: Agreement, access: AccessContext) -> bool:
    """Return whether the agreement's per diem can be recorded or cleared.

    One that came from an import or an earlier policy still stops payments, so it can be cleared in
    any program.
    """
    return bool(agreement.per_diem_from) or program_of(agreement, access).ends_with_per_diem


def check_reason(status: Status, reason: str, access: AccessContext) -> None:
    if reason not in access.policy[Reviews].reasons_for(status):
        raise Invalid(
            _("Choose one of the reasons listed under “%s”.") % status.label, field="reason"
        )


def check_reason_is_true(agreement: Agreement, reason: str, on: date) -> None:
    """Refuse a reason that is untrue, if it is one that decides who may reinstate."""
    if reason == SUSPENSION_LAPSED and agreement.status != Status.SUSPENDED:
        raise Invalid(_("This agreement is not suspended."), field="reason")
    if reason == REVIEW_OVERDUE and agreement.status == Status.SUSPENDED:
        raise Invalid(
            _("This agreement is already suspended, so you cannot choose this reason."),
            field="reason",
        )
    dues = [review.due_on for review in agreement.open_reviews.values()]
    if reason == REVIEW_OVERDUE and not any(due < on for due in dues):
        raise Invalid(_("No review of this agreement was overdue on that date."), field="reason")


def check_not_awaiting_approval(agreement: Agreement, reason: str) -> None:
    """Refuse to stop a family's payments for lateness while their findings await approval."""
    is_waiting = any(review.awaits_approval for review in agreement.open_reviews.values())
    if is_waiting and reason in (REVIEW_OVERDUE, SUSPENSION_LAPSED):
        raise Invalid(
            _(
                "Findings are waiting for approval, so the delay is not the family's. Approve or "
                "return them first."
            ),
            field="reason",
        )


def check_day(
    day: date, *, earliest: date, access: AccessContext, field: str | None = None
) -> None:
    """Refuse a day that is after today or before `earliest`."""
    if day > access.today:
        raise Invalid(_("The date cannot be after today."), field=field)
    if day < earliest:
        raise Invalid(
            _("The date cannot be before %s.") % formats.day(earliest, access.policy), field=field
        )
