"""What findings would lead to. The approver is shown this, and the completion carries it out."""

from dataclasses import dataclass
from datetime import date
from decimal import Decimal

from django.utils.text import get_text_list
from django.utils.translation import gettext as _

from deliveries.notices import Fact, Notice
from reviews.agreements import rules
from reviews.agreements.models import Review
from reviews.agreements.notices.wording import notice_about, per_diem_caveat, status_notice
from reviews.agreements.policy import Reviews
from reviews.casework import queries
from reviews.casework.models import Findings
from reviews.codes import DEATH, REVIEW_OVERDUE, STATUS_AFTER, ReviewKind, ReviewOutcome, Status
from reviews.lifecycle import due_dates
from reviews.lifecycle.caregivers import deaths
from reviews.payments.codes import PaymentState
from workbench.authority.access import AccessContext
from workbench.authority.clock import business_day
from workbench.authority.policy import Policy
from workbench.authority.refusals import Invalid
from workbench.journal.queries import history
from workbench.ui import formats

AMOUNT_CHANGES = ("agreement.amend", "agreement.correct_terms")


@dataclass(frozen=True)
class Effects:
    status: Status
    monthly_amount: Decimal
    opens: dict[str, date]
    supersedes: list[Review]
    dues: dict[str, date]  # Of every review that is open afterwards.
    notices: list[Notice]
    clears_suspension: bool  # It is the overdue review that the agreement is suspended for.


def check(review: Review, findings: Findings, access: AccessContext) -> None:
    """Raise unless these findings can complete this review, as the agreement now stands."""
    agreement = review.agreement
    _check_not_long_ago(findings, access.policy)
    earliest = queries.last_completion(review) or agreement.start_date
    if findings.reason == DEATH and not findings.whose_death:
        raise Invalid(_("They do not say whose death it was."), field="whose_death")
    if findings.deceased_id not in (None, agreement.caregiver_id):
        message = _("They report the death of someone who is no longer its caregiver.")
        raise Invalid(message, field="whose_death")
    if status := STATUS_AFTER.get(findings.outcome):
        rules.check_reason(status, findings.reason, access)
        rules.check_reason_holds(agreement, findings.reason, findings.completed_on)
        earliest = max(earliest, agreement.status_since)
    rules.check_day(findings.completed_on, earliest=earliest, access=access, field="completed_on")
    if findings.effective_on:
        if findings.monthly_amount == agreement.monthly_amount:
            raise Invalid(
                _("That is the present amount. Give another, or choose “Continued”."),
                field="monthly_amount",
            )
        rules.check_day(
            findings.effective_on,
            earliest=agreement.terms_since,
            access=access,
            field="effective_on",
        )


def _check_not_long_ago(findings: Findings, policy: Policy) -> None:
    """The days count back from the submission, so that waiting for approval spoils nothing."""
    most = policy[Reviews].late_entry_days
    submitted_on = business_day(findings.submitted_at, policy.agency.time_zone)
    days = (submitted_on - findings.completed_on).days
    if days > most:
        sentence = _(
            "%(day)s is %(days)s days before the findings were submitted. Check the year. "
            "A review that is over %(most)s days old must be done again."
        )
        words = {"day": formats.day(findings.completed_on, policy), "days": days, "most": most}
        raise Invalid(sentence % words, field="completed_on")


def check_approvable(review: Review, findings: Findings, access: AccessContext) -> None:
    """Raise unless someone other than their submitter has the authority to approve these."""
    agreement, codes = review.agreement, ["review.approve"]
    if status := STATUS_AFTER.get(findings.outcome):
        codes.append(rules.action_for(agreement, status))
    elif findings.effective_on:
        codes.append("agreement.amend")
    if not queries.approvers(access, agreement.case, codes) - {findings.submitted_by_id}:
        if agreement.case.restricted:
            remedy = _("Save a draft, and have another supervisor let into this case.")
        else:
            remedy = _("Save a draft, and ask an administrator who should approve them.")
        raise Invalid(f"{_('Nobody else has the authority to approve these findings.')} {remedy}")


def misfit(review: Review, findings: Findings, access: AccessContext) -> str:
    """Say why findings that await approval can no longer be approved, if they cannot."""
    try:
        check(review, findings, access)
    except Invalid as why:
        dates = {"completed_on": _("Completion date"), "effective_on": _("New amount applies from")}
        fault = f"{dates[why.field]}: {why}" if why.field in dates else why
        return _("These findings no longer fit the agreement, so return them. %s") % fault
    return ""


def cautions(review: Review, findings: Findings, access: AccessContext) -> list[str]:
    """Say why the date from which these findings change the payments may have gone stale."""
    since = findings.completed_on if findings.outcome in STATUS_AFTER else findings.effective_on
    if since is None:
        return []
    agreement, policy, found = review.agreement, access.policy, []
    days = (access.today - since).days
    has_waited = findings.submitted_at < queries.waited_too_long(access)
    if has_waited or days > policy[Reviews].late_entry_days:
        found.append(_("That date is now %s days ago.") % days)
    gone = agreement.payments.filter(
        month__gte=since.replace(day=1), state__in=[PaymentState.RELEASED, PaymentState.DISBURSED]
    )
    if months := [formats.month(month, policy) for month in gone.dates("month", "month")]:
        sentence = _("It changes months whose payments have already gone out: %s.")
        found.append(sentence % get_text_list(list(months), _("and")))
    later = history("agreement", agreement.pk).filter(at__gt=findings.submitted_at)
    if findings.effective_on and later.filter(action__in=AMOUNT_CHANGES).exists():
        sentence = _("The amount was changed to %s while these findings waited. They replace it.")
        found.append(sentence % formats.money(agreement.monthly_amount, policy))
    return found


def foresee(
    review: Review, findings: Findings, access: AccessContext, reinstating_on: Fact | None = None
) -> Effects:
    agreement, day, policy = review.agreement, findings.completed_on, access.policy
    section = policy[Reviews]
    programme = section.programmes[agreement.programme]
    others = {kind: other for kind, other in agreement.open_reviews.items() if kind != review.kind}
    stays: dict[str, date] = {}
    if findings.outcome == ReviewOutcome.TERMINATED:
        opens = {}
    elif review.kind == ReviewKind.RENEWAL:
        opens = due_dates.cycle_from(day, programme)
    else:
        stays = {kind: other.due_on for kind, other in others.items()}
        opens = due_dates.paper_after(
            day,
            programme,
            renewal_due=stays[ReviewKind.RENEWAL],
            skipped_within_months=section.paper_skipped_within_months,
        )
    opens = due_dates.not_overdue(opens, access.today)
    dues = stays | opens
    amount = (
        agreement.monthly_amount if findings.monthly_amount is None else findings.monthly_amount
    )
    status = STATUS_AFTER.get(findings.outcome, Status(agreement.status))
    clears = (
        agreement.status_reason == REVIEW_OVERDUE
        and findings.outcome not in STATUS_AFTER
        and min(dues.values()) >= agreement.status_since
        and not any(rules.was_overdue(others[kind], agreement.status_since) for kind in stays)
    )
    if findings.outcome in STATUS_AFTER:
        after = deaths.foresee(agreement, findings.whose_death)
        notices = [status_notice(after, status, findings.reason, day, policy)]
    else:
        if reinstating_on:
            status = Status.ACTIVE
        told: dict[str, Fact] = {}
        if status == Status.SUSPENDED:
            is_changed = findings.outcome == ReviewOutcome.CHANGED
            kind = "changed_while_suspended" if is_changed else "still_suspended"
            told[kind] = findings.effective_on or day
        elif findings.outcome == ReviewOutcome.CHANGED or not reinstating_on:
            told[findings.outcome] = findings.effective_on or day
        if reinstating_on:
            told["reinstated"] = reinstating_on
        facts: dict[str, Fact] = {
            "completed_on": day,
            "monthly_amount": amount,
            "previous_amount": agreement.monthly_amount,
            "renewal_due": dues[ReviewKind.RENEWAL],
        }
        notices = [
            notice_about(agreement, kind, policy, effective_on=on, **facts)
            for kind, on in told.items()
        ]
        notices += per_diem_caveat(agreement, status, policy)
    supersedes = [other for kind, other in others.items() if kind not in stays]
    return Effects(status, amount, opens, supersedes, dues, notices, clears)
