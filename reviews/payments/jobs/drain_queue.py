"""The job that claims some months from the queue and recalculates them."""

import logging
from collections.abc import Sequence
from datetime import timedelta

from django.db.models import F, Q

from reviews.agreements.models import Agreement
from reviews.payments import disbursements
from reviews.payments.calculation.recalculation import recalculate
from reviews.payments.codes import QueueState
from reviews.payments.models import QueuedMonth
from workbench.authority.actors import SYSTEM
from workbench.authority.models import Case
from workbench.authority.refusals import Busy, TryLater
from workbench.authority.transaction import authority
from workbench.database import leases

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
