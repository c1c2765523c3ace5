"""The job that queues each agreement's new months. It stores its progress, so it can resume."""

from collections.abc import Iterator

from django.db import connection
from django.db.models import Q

from reviews.agreements.models import Agreement
from reviews.payments.blockers import DUE, IS_QUEUED, LACKS_PAYEE_ID, current_month
from reviews.payments.calculation import month_queue
from reviews.payments.codes import QueueState
from reviews.payments.jobs.drain_queue import RECONCILE, drain_chunk
from reviews.payments.models import Payment
from reviews.payments.queries import unopened
from workbench.authority.access import AccessContext
from workbench.authority.actors import SYSTEM
from workbench.authority.models import Case
from workbench.authority.transaction import authority

CHUNK_SIZE = 2000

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
    """Run the job to its end."""
    for _step in steps():
        pass


def open_next(after: int) -> int | None:
    """Queue the months of the next agreements that are behind, and return the last one's id."""
    month = current_month(AccessContext.of(SYSTEM))
    behind = Agreement.objects.filter(unopened(month), pk__gt=after).order_by("pk")
    if not (ids := list(behind.values_list("pk", flat=True)[:CHUNK_SIZE])):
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
        .exclude(IS_QUEUED)
        .values_list("agreement", "month")
    )
    if keys := list(outdated[:CHUNK_SIZE]):
        with authority(RECONCILE, actor=SYSTEM) as current:
            Case.lock([pk for pk, _month in keys])
            current.prove()
            month_queue.add(dict.fromkeys(keys, QueueState.WAITING))


def _refresh_statistics() -> None:
    """Analyze the tables. The job does so each time that its work has doubled.

    Beside years of history, one month is too small a change for autovacuum to analyze. The
    planner would take that month for empty, and choose plans that are hopeless once it is full.
    """
    with connection.cursor() as cursor:
        cursor.execute("ANALYZE (SKIP_LOCKED) payments_payment, payments_queued")
