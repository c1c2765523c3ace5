"""The background work: queueing each agreement's new months, and draining that queue.

Both store their progress as they go, so they can stop anywhere and resume.
"""

import logging
from collections.abc import Iterator, Sequence
from datetime import timedelta

from django.db import connection
from django.db.models import F, Q

from reviews.agreements.models import Agreement
from reviews.payments import disbursements
from reviews.payments.blockers import AWAITS_RECALCULATION, DUE, LACKS_PAYEE_ID, current_month
from reviews.payments.calculation.recalculation import queue_months, recalculate
from reviews.payments.codes import QueueState
from reviews.payments.models import Payment, QueuedMonth
from reviews.payments.queries import unopened
from workbench.authority.access import AccessContext
from workbench.authority.actors import SYSTEM
from workbench.authority.models import Case
from workbench.authority.refusals import Busy, TryLater
from workbench.authority.transaction import authority
from workbench.database import leases

AGREEMENTS_AT_ONCE = 2000
RECONCILE = "payment.reconcile"
CHUNK_SIZE = 500
MOST_ATTEMPTS = 5
# How long until a month is tried again, whether it failed or its worker died.
LEASE = timedelta(minutes=1)
WAITING = QueuedMonth.objects.filter(state=QueueState.WAITING)
CLAIMABLE = WAITING.filter(Q(lease_ends_at=None) | leases.LAPSED)
# This leaves out a month that was queued again since its claim, which reset its lease and count.
CLAIMED = WAITING.filter(lease_ends_at__isnull=False, attempts__gt=0)
logger = logging.getLogger(__name__)


# An agreement that is not active can have been so only before its present status began.
QUEUE_UNOPENED = """
    INSERT INTO payments_queued (agreement_id, month)
    SELECT case_id, month FROM reviews_agreement
    LEFT JOIN payments_opened ON agreement_id = case_id
    CROSS JOIN generate_series(
        greatest(payable_from, through + interval '1 month'), %(month)s::timestamp, '1 month'
    ) AS month
    WHERE case_id = ANY(%(ids)s) AND (status = 'active' OR status_since > month)
    ORDER BY case_id, month
    ON CONFLICT (agreement_id, month) DO NOTHING
"""
MARK_OPENED = """
    INSERT INTO payments_opened AS opened (agreement_id, through)
    SELECT unnest(%(ids)s::bigint[]), %(month)s
    ON CONFLICT (agreement_id) DO UPDATE SET through = greatest(opened.through, excluded.through)
"""


def steps() -> Iterator[None]:
    """Queue and calculate every month up to the current one, yielding wherever it may stop.

    The queue is emptied between openings, so that a person's change never waits behind the rest.
    """
    _queue_new_payee_ids()
    after: int | None = 0
    openings = 0
    while after is not None:
        after, openings = open_next(after), openings + 1
        if after and openings.bit_count() == 1:
            _refresh_statistics()
        yield
        while drain_chunk():
            yield


def catch_up() -> None:
    """Run the monthly job to its end."""
    for _step in steps():
        pass


def open_next(after: int) -> int | None:
    """Queue the months of the next agreements that are behind, and return the last one's id."""
    month = current_month(AccessContext.of(SYSTEM))
    behind = Agreement.objects.filter(unopened(month), pk__gt=after).order_by("pk")
    if not (ids := list(behind.values_list("pk", flat=True)[:AGREEMENTS_AT_ONCE])):
        return None
    with authority(RECONCILE, actor=SYSTEM) as current, connection.cursor() as cursor:
        Case.lock(ids)
        proof = current.prove()
        cursor.execute(QUEUE_UNOPENED, {"ids": ids, "month": month})
        proof.record(None, event="payment.open", after={"month": month, "queued": cursor.rowcount})
        cursor.execute(MARK_OPENED, {"ids": ids, "month": month})
    return ids[-1]


def _queue_new_payee_ids() -> None:
    """Queue the payments with no payee id whose caregiver has since been given one, in any case."""
    outdated = (
        Payment.objects.filter(DUE, LACKS_PAYEE_ID, ~Q(recipient__payee_id=""))
        .exclude(AWAITS_RECALCULATION)
        .values_list("agreement", "month")
    )
    if keys := list(outdated[:AGREEMENTS_AT_ONCE]):
        with authority(RECONCILE, actor=SYSTEM) as current:
            Case.lock([pk for pk, _month in keys])
            current.prove()
            queue_months(dict.fromkeys(keys, QueueState.WAITING))


def _refresh_statistics() -> None:
    """Analyze the tables. The job does so each time that its work has doubled.

    Beside years of history, one month is too small a change for autovacuum to analyze. The
    planner would take that month for empty, and choose plans that are hopeless once it is full.
    """
    with connection.cursor() as cursor:
        cursor.execute("ANALYZE (SKIP_LOCKED) payments_payment, payments_queued")


def drain_chunk() -> int:
    """Recalculate some queued months, and return how many were claimed. A pause raises `Paused`."""
    if not CLAIMABLE.exists():
        return 0
    _fail_exhausted()
    claimed = _claim()
    try:
        _recalculate(claimed)
    except Busy:
        _undo_attempt(claimed)
    return len(claimed)


def _claim() -> list[int]:
    """Lease some months. This commits first, so that an attempt that kills its worker counts."""
    with authority(RECONCILE, actor=SYSTEM) as current:
        current.prove()
        ids = leases.take(CLAIMABLE.filter(attempts__lt=MOST_ATTEMPTS), CHUNK_SIZE)
        QueuedMonth.objects.filter(pk__in=ids).update(
            attempts=F("attempts") + 1, lease_ends_at=leases.ends_at(LEASE)
        )
    return ids


def _recalculate(ids: Sequence[int]) -> None:
    """Recalculate these months. On an error, try each half, until the failing month is alone."""
    try:
        with authority(RECONCILE, actor=SYSTEM) as current:
            Case.lock(QueuedMonth.objects.filter(pk__in=ids).values("agreement"))
            queued, proof = list(WAITING.filter(pk__in=ids).order_by("pk")), current.prove()
            keys = {(row.agreement_id, row.month) for row in queued}
            disbursements.count_uncounted(keys, proof=proof)
            recalculate(queued, proof=proof)
    except TryLater:
        raise
    except Exception as error:
        if half := len(ids) // 2:
            _recalculate(ids[:half])
            _recalculate(ids[half:])
        else:
            logger.exception("A payment month could not be repaired.")
            with authority(RECONCILE, actor=SYSTEM) as current:
                current.prove()
                CLAIMED.filter(pk__in=ids).update(error=str(error).partition("\n")[0][:300])


def _undo_attempt(ids: Sequence[int]) -> None:
    """Take back the attempt, since waiting for another's lock is no fault of these months."""
    with authority(RECONCILE, actor=SYSTEM) as current:
        current.prove()
        held = leases.take(CLAIMED.filter(pk__in=ids))
        QueuedMonth.objects.filter(pk__in=held).update(attempts=F("attempts") - 1)


def _fail_exhausted() -> None:
    exhausted = CLAIMABLE.filter(attempts__gte=MOST_ATTEMPTS)
    if not exhausted.exists():
        return
    with authority(RECONCILE, actor=SYSTEM) as current:
        proof = current.prove()
        rows = QueuedMonth.objects.filter(pk__in=leases.take(exhausted, CHUNK_SIZE))
        agreements = Agreement.objects.select_related("case__owner")
        by_id = agreements.in_bulk(rows.values_list("agreement", flat=True))
        for row in rows:
            facts = {"month": row.month}
            proof.record(
                by_id[row.agreement_id], event="payment.fail", after=facts, reason=row.error
            )
        rows.update(state=QueueState.FAILED, lease_ends_at=None)
