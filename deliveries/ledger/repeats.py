"""Which new notices may repeat one that a restore forgot, and so must wait for a supervisor."""

from collections import defaultdict
from collections.abc import Sequence
from datetime import date, datetime, timedelta

from django.db.models import Q, QuerySet
from django.utils.translation import gettext_lazy as _
from django.utils.translation import gettext_noop

from deliveries.codes import DeliveryState, Obstacle
from deliveries.kinds import KINDS
from deliveries.ledger.models import Delivery, PossibleRepeat
from workbench.authority.access import AccessContext
from workbench.authority.clock import business_day

# Long enough to enter the lost work again. A notice after that is about something new.
REPEAT_WINDOW = timedelta(days=30)
FORGOTTEN = gettext_noop("It may have been sent between the backup and the restore.")
# A row's reply never changes, so the rows of an earlier restore keep version 0.1.0's sentence.
FORGOTTEN_REPLIES = (
    FORGOTTEN,
    gettext_noop("It may have gone out in the time that a restore forgot."),
)
WAITS = _(
    "A notice that may repeat one from before the restore is not sent until a supervisor chooses "
    "Send or Already told."
)


def stop(rows: Sequence[Delivery], access: AccessContext) -> dict[int, str]:
    """Returns an obstacle for the id of each row that must wait.

    A notice that is known to have gone is doubted until it is first repeated, however late that
    is. Its days begin to count here.
    """
    notices = [row for row in rows if row.recipient_id and row.case_id]
    if not notices:
        return {}
    by_case = defaultdict(list)
    cases = {row.case_id for row in notices}
    for doubt in in_force(access.today).filter(Q(case__in=cases) | Q(case=None)):
        by_case[doubt.case_id].append(doubt)
    met = {}
    for row in notices:
        its_own = by_case[None] + by_case[row.case_id]
        if doubts := [doubt for doubt in its_own if _covers(doubt, row, access)]:
            met[row] = doubts
    if not met:
        return {}
    known = [doubt.pk for doubts in met.values() for doubt in doubts if doubt.sent_at]
    PossibleRepeat.objects.filter(pk__in=known, ends_on=None).update(
        ends_on=access.today + REPEAT_WINDOW
    )
    chosen_at = _chosen_at(list(met))
    return {
        row.pk: Obstacle.RESTORED
        for row, doubts in met.items()
        if row.pk not in chosen_at or max(d.restored_at for d in doubts) > chosen_at[row.pk]
    }


def made_unknown() -> Q:
    """Matches the rows that a restore made unknown, and that have no finding yet."""
    return Q(state=DeliveryState.UNKNOWN, reply__in=FORGOTTEN_REPLIES, current_finding=None)


def known_to_have_gone() -> QuerySet[PossibleRepeat]:
    """Returns what the replaced databases said was sent, newest first."""
    return PossibleRepeat.objects.exclude(sent_at=None).order_by("-sent_at")


def in_force(today: date) -> QuerySet[PossibleRepeat]:
    return PossibleRepeat.objects.filter(Q(ends_on=None) | Q(ends_on__gte=today))


def _covers(doubt: PossibleRepeat, row: Delivery, access: AccessContext) -> bool:
    if row.kind in KINDS and KINDS[row.kind].is_scheduled:
        # One that fell due after the restore cannot have gone before it.
        restored_on = business_day(doubt.restored_at, access.policy.agency.time_zone)
        if row.business_day > restored_on:
            return False
    is_its_case = (row.case_id or 0) > doubt.after_case
    return is_its_case and doubt.kind in ("", row.kind) and doubt.about in ("", row.about)


def _chosen_at(rows: Sequence[Delivery]) -> dict[int, datetime]:
    """Returns when a supervisor last chose to send each row's notice, knowing of a restore."""
    chosen_at: dict[int, datetime] = {}
    # Each earlier issue, with the row that is being judged and the issue that followed it.
    heirs = {row.predecessor_id: (row.pk, row) for row in rows if row.predecessor_id}
    while heirs:
        earlier, next_heirs = Delivery.objects.filter(pk__in=heirs), {}
        for issue in earlier:
            pk, successor = heirs[issue.pk]
            was_warned = issue.obstacle == Obstacle.RESTORED or issue.reply in FORGOTTEN_REPLIES
            if was_warned and successor.authorized_as == "delivery.reissue":
                chosen_at[pk] = successor.prepared_at
            elif issue.predecessor_id:
                next_heirs[issue.predecessor_id] = (pk, issue)
        heirs = next_heirs
    return chosen_at
