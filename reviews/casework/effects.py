"""Checks findings and works out their effects, for both the review's page and the store."""

from dataclasses import dataclass
from datetime import date
from decimal import Decimal

from django.utils.text import get_text_list
from django.utils.translation import gettext as _

from deliveries.notices import Fact, Notice
from reviews.agreements import rules
from reviews.agreements.models import Review
from reviews.agreements.notices.wording import notice_about, per_diem_notices, status_notice
from reviews.agreements.policy import Reviews
from reviews.casework import queries
from reviews.casework.models import Findings
from reviews.codes import DEATH, REVIEW_OVERDUE, STATUS_AFTER, ReviewKind, ReviewOutcome, Status
from reviews.lifecycle import scheduling
from reviews.lifecycle.caregivers import store
from reviews.lifecycle.queries import released_months
from workbench.authority.access import AccessContext
from workbench.authority.clock import business_day
from workbench.authority.policy import Policy
from workbench.authority.refusals import Invalid
from workbench.journal.queries import history
from workbench.ui import formats

AMOUNT_CHANGES = ("agreement.amend", "agreement.correct_terms")


@dataclass(frozen=True)
class Effects:
    """What completing a review does to its agreement."""

    status: Status
    monthly_amount: Decimal
    opens: dict[str, date]  # The due dates of the new reviews, by kind.
    supersedes: list[Review]
    dues: dict[str, date]  # The due date of every review that is open afterward.
    notices: list[Notice]
    clears_suspension: bool  # Whether it is the overdue review that caused a suspension.


def check(review: Review, findings: Findings, access: AccessContext) -> None:
    """Raise unless these findings can complete this review, as the agreement now stands."""
    agreement = review.agreement
    _check_not_long_ago(findings, access.policy)
    earliest = queries.last_completion(review) or agreement.start_date
    if findings.reason == DEATH and not findings.whose_death:
        raise Invalid(_("The findings do not say who died."), field="whose_death")
    if findings.deceased_id not in (None, agreement.caregiver_id):
        message = _("The findings report the death of someone who is no longer the caregiver.")
        raise Invalid(message, field="whose_death")
    if status := STATUS_AFTER.get(findings.outcome):
        rules.check_reason(status, findings.reason, access)
        rules.check_reason_is_true(agreement, findings.reason, findings.completed_on)
        earliest = max(earliest, agreement.status_since)
    rules.check_day(findings.completed_on, earliest=earliest, access=access, field="completed_on")
    if findings.effective_on:
        if findings.monthly_amount == agreement.monthly_amount:
            raise Invalid(
                _("That is the current amount. Enter a different one, or choose “Continued”."),
                field="monthly_amount",
            )
        rules.check_day(
            findings.effective_on,
            earliest=agreement.terms_since,
            access=access,
            field="effective_on",
        )


def _check_not_long_ago(findings: Findings, policy: Policy) -> None:
    """Refuse a completion date long before the submission, however long approval has taken."""
    most = policy[Reviews].late_entry_days
    submitted_on = business_day(findings.submitted_at, policy.agency.time_zone)
    days = (submitted_on - findings.completed_on).days
    if days > most:
        sentence = _(
            "%(day)s is %(days)s days before the findings were submitted. Check the year. "
            "A review that is over %(most)s days old must be done again."
        )
        values = {"day": formats.day(findings.completed_on, policy), "days": days, "most": most}
        raise Invalid(sentence % values, field="completed_on")


def check_approvable(review: Review, findings: Findings, access: AccessContext) -> None:
    """Raise unless someone other than their submitter has the authority to approve these."""
    agreement, codes = review.agreement, ["review.approve"]
    if status := STATUS_AFTER.get(findings.outcome):
        codes.append(rules.action_for(agreement, status))
    elif findings.effective_on:
        codes.append("agreement.amend")
    if not queries.approvers(access, agreement.case, codes) - {findings.submitted_by_id}:
        if agreement.case.restricted:
            remedy = _(
                "Save a draft, and ask for another supervisor to be given access to this case."
            )
        else:
            remedy = _("Save a draft, and ask an administrator who should approve them.")
        raise Invalid(f"{_('Nobody else has the authority to approve these findings.')} {remedy}")


def why_unapprovable(review: Review, findings: Findings, access: AccessContext) -> str:
    """Return why submitted findings can no longer be approved, or "" if they can."""
    try:
        check(review, findings, access)
    except Invalid as why:
        dates = {"completed_on": _("Completion date"), "effective_on": _("New amount applies from")}
        fault = f"{dates[why.field]}: {why}" if why.field in dates else why
        return _("These findings no longer fit the agreement, so return them. %s") % fault
    return ""


def date_warnings(review: Review, findings: Findings, access: AccessContext) -> list[str]:
    """Return the reasons to confirm the date from which these findings change payments."""
    since = findings.completed_on if findings.outcome in STATUS_AFTER else findings.effective_on
    if since is None:
        return []
    agreement, policy, warnings = review.agreement, access.policy, []
    days = (access.today - since).days
    has_waited = findings.submitted_at < queries.waited_too_long(access)
    if has_waited or days > policy[Reviews].late_entry_days:
        warnings.append(_("That date is now %s days ago.") % days)
    if months := [formats.month(each, policy) for each in released_months(agreement, since=since)]:
        sentence = _("It changes months whose payments have already gone out: %s.")
        warnings.append(sentence % get_text_list(list(months), _("and")))
    later = history("agreement", agreement.pk).filter(at__gt=findings.submitted_at)
    if findings.effective_on and later.filter(action__in=AMOUNT_CHANGES).exists():
        sentence = _("The amount was changed to %s while these findings waited. They replace it.")
        warnings.append(sentence % formats.money(agreement.monthly_amount, policy))
    return warnings


def predict(
    review: Review, findings: Findings, access: AccessContext, reinstating_on: Fact | None = None
) -> Effects:
    """Return what completing the review with these findings would do, without writing anything."""
    agreement, day, policy = review.agreement, findings.completed_on, access.policy
    program = rules.program_of(agreement, access)
    others = {kind: other for kind, other in agreement.open_reviews.items() if kind != review.kind}
    unchanged: dict[str, date] = {}
    if findings.outcome == ReviewOutcome.TERMINATED:
        opens = {}
    elif review.kind == ReviewKind.RENEWAL:
        opens = scheduling.cycle_from(day, program)
    else:
        unchanged = {kind: other.due_on for kind, other in others.items()}
        opens = scheduling.paper_after(
            day,
            program,
            renewal_due=unchanged[ReviewKind.RENEWAL],
            skipped_within_months=policy[Reviews].paper_skipped_within_months,
        )
    opens = scheduling.not_overdue(opens, access.today)
    dues = unchanged | opens
    amount = (
        agreement.monthly_amount if findings.monthly_amount is None else findings.monthly_amount
    )
    status = STATUS_AFTER.get(findings.outcome, Status(agreement.status))
    clears_suspension = (
        agreement.status_reason == REVIEW_OVERDUE
        and findings.outcome not in STATUS_AFTER
        and min(dues.values()) >= agreement.status_since
        and not any(others[kind].was_overdue(agreement.status_since) for kind in unchanged)
    )
    supersedes = [other for kind, other in others.items() if kind not in unchanged]
    if findings.outcome in STATUS_AFTER:
        after = store.preview_death(agreement, findings.whose_death)
        notices = [status_notice(after, status, findings.reason, day, policy)]
    else:
        if reinstating_on:
            status = Status.ACTIVE
        facts: dict[str, Fact] = {
            "completed_on": day,
            "monthly_amount": amount,
            "previous_amount": agreement.monthly_amount,
            "renewal_due": dues[ReviewKind.RENEWAL],
        }
        notices = [
            notice_about(agreement, kind, policy, effective_on=on, **facts)
            for kind, on in _continuing_notices(findings, status, reinstating_on).items()
        ]
        notices += per_diem_notices(agreement, status, policy)
    return Effects(status, amount, opens, supersedes, dues, notices, clears_suspension)


def _continuing_notices(
    findings: Findings, status: Status, reinstating_on: Fact | None
) -> dict[str, Fact]:
    """Return the kinds of notice for findings that continue the agreement, each with its date."""
    is_changed = findings.outcome == ReviewOutcome.CHANGED
    day = findings.effective_on or findings.completed_on
    if status == Status.SUSPENDED:
        return {"changed_while_suspended" if is_changed else "still_suspended": day}
    if not reinstating_on:
        return {findings.outcome: day}
    if is_changed:
        return {findings.outcome: day, "reinstated": reinstating_on}
    return {"reinstated": reinstating_on}
