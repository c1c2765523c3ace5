"""Working through the queue: claim some months, then repair them."""

import logging
from collections.abc import Sequence
from datetime import timedelta

from django.db.models import F, Q

from reviews.agreements.models import Agreement
from reviews.payments import disbursements
from reviews.payments.calculation.recalculation import repair
from reviews.payments.codes import QueueState
from reviews.payments.models import QueuedMonth
from workbench.authority.actors import SYSTEM
from workbench.authority.models import Case
from workbench.authority.refusals import Busy, TryLater
from workbench.authority.transaction import authority
from workbench.database import leases

RECONCILE = "payment.reconcile"
AT_ONCE = 500
MOST_ATTEMPTS = 5
# How long until a month is tried again, whether it failed or its worker died.
LEASE = timedelta(minutes=1)

WAITING = QueuedMonth.objects.filter(state=QueueState.WAITING)
CLAIMABLE = WAITING.filter(Q(lease_ends_at=None) | leases.LAPSED)
# A change since the claim has cleared the lease and the count, and earns a fresh start.
CLAIMED = WAITING.filter(lease_ends_at__isnull=False, attempts__gt=0)

logger = logging.getLogger(__name__)


def drain_some() -> int:
    """How many months were claimed. Raises `Paused` during a pause."""
    if not CLAIMABLE.exists():
        return 0
    _give_up_on_spent()
    claimed = _claim()
    try:
        _repair(claimed)
    except Busy:
        _uncount(claimed)
    return len(claimed)


def _claim() -> list[int]:
    """The attempt commits before the work, so one that kills its worker is counted too."""
    with authority(RECONCILE, actor=SYSTEM) as current:
        current.prove()
        ids = leases.take(CLAIMABLE.filter(attempts__lt=MOST_ATTEMPTS), AT_ONCE)
        QueuedMonth.objects.filter(pk__in=ids).update(
            attempts=F("attempts") + 1, lease_ends_at=leases.ends_at(LEASE)
        )
    return ids


def _repair(ids: Sequence[int]) -> None:
    """If they fail together, each half is tried, until what fails stands alone."""
    try:
        with authority(RECONCILE, actor=SYSTEM) as current:
            Case.lock(QueuedMonth.objects.filter(pk__in=ids).values("agreement"))
            queued, proof = list(WAITING.filter(pk__in=ids).order_by("pk")), current.prove()
            disbursements.count_waiting(
                {(row.agreement_id, row.month) for row in queued}, proof=proof
            )
            repair(queued, proof=proof)
    except TryLater:
        raise
    except Exception as error:
        if half := len(ids) // 2:
            _repair(ids[:half])
            _repair(ids[half:])
        else:
            logger.exception("A payment month could not be repaired.")
            with authority(RECONCILE, actor=SYSTEM) as current:
                current.prove()
                CLAIMED.filter(pk__in=ids).update(error=str(error).partition("\n")[0][:300])


def _uncount(ids: Sequence[int]) -> None:
    """Waiting for somebody else's lock is no fault of these months."""
    with authority(RECONCILE, actor=SYSTEM) as current:
        current.prove()
        held = leases.take(CLAIMED.filter(pk__in=ids))
        QueuedMonth.objects.filter(pk__in=held).update(attempts=F("attempts") - 1)


def _give_up_on_spent() -> None:
    spent = CLAIMABLE.filter(attempts__gte=MOST_ATTEMPTS)
    if not spent.exists():
        return
    with authority(RECONCILE, actor=SYSTEM) as current:
        proof = current.prove()
        rows = QueuedMonth.objects.filter(pk__in=leases.take(spent, AT_ONCE))
        agreements = Agreement.objects.select_related("case__owner")
        by_id = agreements.in_bulk(rows.values_list("agreement", flat=True))
        for row in rows:
            facts = {"month": row.month}
            proof.record(
                by_id[row.agreement_id], event="payment.fail", after=facts, reason=row.error
            )
        rows.update(state=QueueState.FAILED, lease_ends_at=None)
