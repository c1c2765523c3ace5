"""Holding back new notices that may repeat one sent between a backup and its restore."""

from collections import defaultdict
from collections.abc import Sequence
from datetime import date, datetime, timedelta

from django.db.models import DateField, Q, QuerySet
from django.utils.translation import gettext_lazy as _
from django.utils.translation import gettext_noop

from deliveries.codes import DeliveryState, Obstacle
from deliveries.kinds import scheduled_kinds
from deliveries.ledger.models import Delivery, PossibleRepeat
from deliveries.ledger.queries import earlier_issues
from workbench.authority.access import AccessContext
from workbench.authority.clock import business_day
from workbench.database import compiled

# Long enough to enter the lost work again. A notice after that is about something new.
REPEAT_WINDOW = timedelta(days=30)
FORGOTTEN = gettext_noop("It may have been sent between the backup and the restore.")
# A row's reply never changes, so the rows of an earlier restore keep version 0.1.0's sentence.
FORGOTTEN_REPLIES = (
    FORGOTTEN,
    gettext_noop("It may have gone out in the time that a restore forgot."),
)
WAITS_FOR_SUPERVISOR = _(
    "A notice that may repeat one from before the restore is not sent until a supervisor chooses "
    "Send or Already told."
)


def obstacles(rows: Sequence[Delivery], access: AccessContext) -> dict[int, str]:
    """Return an obstacle for the id of each row that must wait for a supervisor.

    The pattern of a notice that is known to have gone lasts until it is first matched, however late
    that is. Its `REPEAT_WINDOW` starts here.
    """
    notices = [row for row in rows if row.recipient_id and row.case_id]
    if not notices:
        return {}
    by_case = defaultdict(list)
    cases = {row.case_id for row in notices}
    for pattern in _patterns_for_cases().models(cases=cases, today=access.today):
        by_case[pattern.case_id].append(pattern)
    matched = {}
    for row in notices:
        candidates = by_case[None] + by_case[row.case_id]
        if patterns := [pattern for pattern in candidates if _matches(pattern, row, access)]:
            matched[row] = patterns
    if not matched:
        return {}
    known = [pattern.pk for patterns in matched.values() for pattern in patterns if pattern.sent_at]
    PossibleRepeat.objects.filter(pk__in=known, ends_on=None).update(
        ends_on=access.today + REPEAT_WINDOW
    )
    chosen_at = _chosen_at(list(matched))
    return {
        row.pk: Obstacle.RESTORED
        for row, patterns in matched.items()
        if row.pk not in chosen_at or max(each.restored_at for each in patterns) > chosen_at[row.pk]
    }


def made_unknown() -> Q:
    """Match the rows that a restore made unknown, and that have no finding yet."""
    return Q(state=DeliveryState.UNKNOWN, reply__in=FORGOTTEN_REPLIES, current_finding=None)


def known_to_have_gone() -> QuerySet[PossibleRepeat]:
    """Return the notices that the replaced databases recorded as sent, newest first."""
    return PossibleRepeat.objects.exclude(sent_at=None).order_by("-sent_at")


def in_force(today: date | compiled.Parameter) -> QuerySet[PossibleRepeat]:
    return PossibleRepeat.objects.filter(Q(ends_on=None) | Q(ends_on__gte=today))


@compiled.statement  # Every decision that prepares a notice runs it.
def _patterns_for_cases() -> QuerySet[PossibleRepeat]:
    patterns = in_force(compiled.Parameter("today", DateField))
    return patterns.filter(Q(case__in=compiled.Ids("cases")) | Q(case=None))


def _matches(pattern: PossibleRepeat, row: Delivery, access: AccessContext) -> bool:
    if row.kind in scheduled_kinds():
        # One that fell due after the restore cannot have gone before it.
        restored_on = business_day(pattern.restored_at, access.policy.agency.time_zone)
        if row.business_day > restored_on:
            return False
    is_its_case = (row.case_id or 0) > pattern.after_case
    return is_its_case and pattern.kind in ("", row.kind) and pattern.about in ("", row.about)


def _chosen_at(rows: Sequence[Delivery]) -> dict[int, datetime]:
    """Return when a supervisor last chose to send each row's notice, knowing of a restore."""
    chosen_at: dict[int, datetime] = {}
    for row, issue, successor in earlier_issues(rows):
        was_warned = issue.obstacle == Obstacle.RESTORED or issue.reply in FORGOTTEN_REPLIES
        if was_warned and successor.authorized_as == "delivery.reissue":
            chosen_at.setdefault(row.pk, successor.prepared_at)
    return chosen_at
