"""Adds months to the queue, from which `jobs.drain_queue` recalculates their payments."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from datetime import date

from django.db import connection, transaction
from procrastinate.contrib.django import app
from procrastinate.exceptions import AlreadyEnqueued

from reviews.agreements.models import Agreement
from reviews.payments.calculation import lapsed_adjustments
from reviews.payments.codes import QueueState
from reviews.payments.models import MonthKey
from workbench.authority.clock import add_months
from workbench.authority.proofs import Proof

# A change reaches this far back by itself. Older months wait for finance to look at them.
MONTHS_BACK = 12
DRAIN_TASK = "payments.drain"

# A month that is already waiting is not marked as old, even if it has since become so.
UPSERT = """
    INSERT INTO payments_queued AS queued (agreement_id, month, state)
    SELECT * FROM unnest(%s::bigint[], %s::date[], %s::text[])
    ON CONFLICT (agreement_id, month) DO UPDATE SET attempts = 0, lease_ends_at = NULL, error = '',
        state = CASE WHEN queued.state = 'old' THEN excluded.state ELSE 'waiting' END
"""


@dataclass(frozen=True)
class AgreementChange:
    """A change to an agreement's coverage, terms, per diem or payee, from a date on."""

    proof: Proof
    agreement: Agreement
    since: date


def add_changed(changes: Sequence[AgreementChange]) -> None:
    """Queue every payable month from each change's date to the current one."""
    states, proofs = {}, {}
    for change in changes:
        proof, agreement = change.proof, change.agreement
        proof.require_within(proof.action.code, case=agreement.case)
        current = proof.access.today.replace(day=1)
        oldest = add_months(current, -MONTHS_BACK)
        for month in _months_between(max(change.since, agreement.payable_from), current):
            states[agreement.pk, month] = QueueState.OLD if month < oldest else QueueState.WAITING
            proofs[agreement.pk, month] = proof
    lapsed_adjustments.record_after_change(proofs)
    add(states)


def add(states: dict[MonthKey, QueueState]) -> None:
    """Queue these agreements' months afresh. Their cases must be locked."""
    if states:
        with connection.cursor() as cursor:
            cursor.execute(UPSERT, [*map(list, zip(*states, strict=True)), list(states.values())])
        # The job that runs each minute makes up for it if this fails.
        transaction.on_commit(schedule, robust=True)


def schedule(task: str = DRAIN_TASK) -> None:
    """Have a worker run the task, unless one is about to."""
    with suppress(AlreadyEnqueued):
        app.configure_task(task, queueing_lock=task).defer()


def _months_between(first: date, last: date) -> Iterator[date]:
    """Yield the first day of each month, from that of `first` to that of `last`."""
    month = first.replace(day=1)
    while month <= last:
        yield month
        month = add_months(month, 1)
