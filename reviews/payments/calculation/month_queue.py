"""Adds months to the queue, from which `jobs` recalculates their payments."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from datetime import date
from decimal import Decimal

from django.db import connection, transaction
from procrastinate.contrib.django import app
from procrastinate.exceptions import AlreadyEnqueued

from reviews.agreements.models import Agreement
from reviews.payments.calculation import balances
from reviews.payments.calculation.balances import MonthBalance
from reviews.payments.codes import QueueState, Resolution
from reviews.payments.models import Adjustment, MonthKey
from workbench.authority.clock import add_months
from workbench.authority.proofs import Proof
from workbench.database import bulk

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
        month = max(change.since, agreement.payable_from).replace(day=1)
        while month <= current:
            states[agreement.pk, month] = QueueState.OLD if month < oldest else QueueState.WAITING
            proofs[agreement.pk, month] = proof
            month = add_months(month, 1)
    # Lapses cannot wait for the worker, which would miss a difference that came back before it ran.
    approved = Adjustment.objects.filter(agreement__in={pk for pk, _ in proofs}, remaining__gt=0)
    if keys := sorted(proofs.keys() & set(approved.values_list("agreement", "month"))):
        found = balances.read(keys, proofs[keys[0]].access.policy)
        record_lapses([(proofs[key], balance) for key, balance in zip(keys, found, strict=True)])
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


def record_lapses(found: Sequence[tuple[Proof, MonthBalance]]) -> None:
    """Reduce these months' recoveries and write-offs to what remains. The newest shrink first."""
    changed = []
    for proof, balance in found:
        uncovered = abs(balance.shortfall)
        for each in balance.adjustments:
            has_same_sign = (each.amount > 0) == (balance.shortfall > 0)
            remaining = min(each.remaining, uncovered) if has_same_sign else Decimal(0)
            if remaining < each.remaining:
                # Version 0.1.0 recorded no lapses, so what is left may be another difference.
                if each.is_unconfirmed and each.resolution == Resolution.WRITE_OFF:
                    remaining = Decimal(0)
                proof.require_within(proof.action.code, case=balance.agreement.case)
                before = {"remaining": each.remaining}
                after = {"month": balance.month, "remaining": remaining}
                proof.record(each, event="adjustment.lapse", before=before, after=after)
                each.remaining = remaining
                changed.append(each)
            uncovered -= remaining
    bulk.update(changed, "remaining")
