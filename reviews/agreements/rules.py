"""What a change to an agreement must meet, whoever makes it and however it comes about."""

from datetime import date

from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy

from reviews.agreements.models import Agreement, Review
from reviews.agreements.policy import Programme, Reviews
from reviews.codes import REVIEW_OVERDUE, SUSPENSION_LAPSED, ReviewOutcome, Status
from workbench.authority.access import AccessContext
from workbench.authority.clock import add_months
from workbench.authority.refusals import Conflict, Invalid
from workbench.ui import formats

NO_PER_DIEM = gettext_lazy("A per diem does not end agreements of this programme.")

# The action whose proof each move needs. A suspension can be renewed under another reason.
# No row leads to active, so nothing that is missing or forged here can start payments.
TRANSITIONS: dict[tuple[str, str], str] = {
    (Status.PENDING, Status.DECLINED): "agreement.decline",
    (Status.ACTIVE, Status.SUSPENDED): "agreement.suspend",
    (Status.SUSPENDED, Status.SUSPENDED): "agreement.suspend",
    (Status.ACTIVE, Status.TERMINATED): "agreement.terminate",
    (Status.SUSPENDED, Status.TERMINATED): "agreement.terminate",
    (Status.ACTIVE, Status.EXPIRED): "agreement.expire",
    (Status.SUSPENDED, Status.EXPIRED): "agreement.expire",
}


def action_for(agreement: Agreement, status: Status) -> str:
    if code := TRANSITIONS.get((agreement.status, status)):
        return code
    raise Conflict(
        _("An agreement that is %(now)s cannot become %(then)s.")
        % {"now": agreement.get_status_display().lower(), "then": status.label.lower()}
    )


def action_to_start(agreement: Agreement) -> str:
    """The one action that can make it active, which its newest status and reason decide."""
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
        raise Conflict(_("It cannot start before %s.") % formats.day(first, access.policy))


def plausible_starts(today: date) -> tuple[date, date]:
    """Return the first and last day that a new agreement may start. Others are taken for slips."""
    return add_months(today, -12), add_months(today, 12)


def earliest_start(agreement: Agreement) -> date:
    return max(agreement.start_date, agreement.status_since)


def require_status(agreement: Agreement, *statuses: Status) -> None:
    if agreement.status not in statuses:
        raise Conflict(_("This agreement is %s.") % agreement.get_status_display().lower())


def programme_of(agreement: Agreement, access: AccessContext) -> Programme:
    return access.policy[Reviews].programmes[agreement.programme]


def has_to_do_with_per_diem(agreement: Agreement, access: AccessContext) -> bool:
    """One from an import or an earlier policy stops payments too, so it must be clearable."""
    return bool(agreement.per_diem_from) or programme_of(agreement, access).ends_with_per_diem


def check_reason(status: Status, reason: str, access: AccessContext) -> None:
    if reason not in access.policy[Reviews].reasons_for(status):
        raise Invalid(
            _("Choose one of the reasons listed under “%s”.") % status.label, field="reason"
        )


def check_reason_holds(agreement: Agreement, reason: str, on: date) -> None:
    """These two reasons decide who may reinstate, so a person can give them only if true."""
    if reason == SUSPENSION_LAPSED and agreement.status != Status.SUSPENDED:
        raise Invalid(_("This agreement is not suspended."), field="reason")
    if reason == REVIEW_OVERDUE and agreement.status == Status.SUSPENDED:
        raise Invalid(_("This reason cannot replace that of a suspension."), field="reason")
    dues = [review.due_on for review in agreement.open_reviews.values()]
    if reason == REVIEW_OVERDUE and not any(due < on for due in dues):
        raise Invalid(_("None of its reviews was overdue on that date."), field="reason")


def check_not_backlog(agreement: Agreement, reason: str) -> None:
    """Refuse to stop a family's payments for lateness while the agency has their findings."""
    is_waiting = any(review.awaits_approval for review in agreement.open_reviews.values())
    if is_waiting and reason in (REVIEW_OVERDUE, SUSPENSION_LAPSED):
        raise Invalid(
            _("Its findings await approval, so the delay is the agency's. Decide them first."),
            field="reason",
        )


def check_day(
    day: date, *, earliest: date, access: AccessContext, field: str | None = None
) -> None:
    """Nothing is dated after today, or before the start of what it ends."""
    if day > access.today:
        raise Invalid(_("The date cannot be after today."), field=field)
    if day < earliest:
        raise Invalid(
            _("The date cannot be before %s.") % formats.day(earliest, access.policy), field=field
        )


def was_overdue(review: Review, day: date) -> bool:
    """Whether this open review was overdue on that day, however it has been moved since."""
    slot: Review | None = review
    while slot and slot.outcome in ("", ReviewOutcome.TERMINATED):
        if slot.due_on < day <= (slot.superseded_on or slot.completed_on or day):
            return True
        slot = slot.previous
    return False
