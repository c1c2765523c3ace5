"""Queueing the months that a change touches. The drain then repairs their payments."""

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
from workbench.authority.clock import add_months
from workbench.authority.proofs import Proof

# A change reaches this far back by itself. Older months wait for finance to look at them.
MONTHS_BACK = 12
DRAIN_TASK = "payments.drain"

# A month that is already on its way is not called back for having grown old since.
QUEUE = """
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


def add_changed(touches: Sequence[AgreementChange]) -> None:
    """Queue every payable month from each change's date to the current one."""
    states, proofs = {}, {}
    for touch in touches:
        proof, agreement = touch.proof, touch.agreement
        proof.require_within(proof.action.code, case=agreement.case)
        current = proof.access.today.replace(day=1)
        oldest = add_months(current, -MONTHS_BACK)
        for month in between(max(touch.since, agreement.payable_from), current):
            states[agreement.pk, month] = QueueState.OLD if month < oldest else QueueState.WAITING
            proofs[agreement.pk, month] = proof
    lapsed_adjustments.record_after_change(proofs)
    add(states)


def add(states: dict[tuple[int, date], QueueState]) -> None:
    """Queue these agreements' months afresh. Their cases must be locked."""
    if states:
        with connection.cursor() as cursor:
            cursor.execute(QUEUE, [*map(list, zip(*states, strict=True)), list(states.values())])
        # The job that runs each minute makes up for a call that is lost.
        transaction.on_commit(call, robust=True)


def call(task: str = DRAIN_TASK) -> None:
    """Have a worker run the task, unless one is about to."""
    with suppress(AlreadyEnqueued):
        app.configure_task(task, queueing_lock=task).defer()


def between(first: date, last: date) -> Iterator[date]:
    """The first day of each month, from one day's to the other's."""
    month = first.replace(day=1)
    while month <= last:
        yield month
        month = add_months(month, 1)
