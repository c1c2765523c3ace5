"""Prepares the scheduled notices that are owed. Only the ledger records what has been done."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from datetime import date, datetime, time, timedelta

from procrastinate.contrib.django import app

from deliveries.ledger import store as ledger
from reviews.agreements.models import Agreement
from reviews.agreements.notices.wording import notice_about
from reviews.reminders.kinds import SCHEDULED_NOTICES, ScheduledNotice
from workbench.authority.access import AccessContext
from workbench.authority.actors import SYSTEM
from workbench.authority.proofs import Transaction
from workbench.authority.refusals import Busy, Paused
from workbench.authority.transaction import authority

BATCH_SIZE = 100
NOON = time(12)


def tick() -> None:
    """Prepare every notice that is owed today, unless the workbench is paused."""
    access = AccessContext.of(SYSTEM)
    if access.gate.paused:
        return
    with suppress(Paused):
        for kind, ids in _owed(access):
            # A batch that is locked is left for the next tick.
            with suppress(Busy), authority("reminder.prepare", actor=SYSTEM) as current:
                Agreement.lock(ids)
                _prepare(kind, ids, current, current.access)


def prepare_since(first: date, current: Transaction) -> None:
    """After a restore, prepare all that a worker would have prepared on each day since `first`."""
    access = current.access
    for days in range((access.today - first).days + 1):
        day = first + timedelta(days=days)
        then = replace(access, now=datetime.combine(day, NOON, access.policy.agency.time_zone))
        for kind, ids in _owed(then):
            _prepare(kind, ids, current, then)


def _owed(access: AccessContext) -> Iterator[tuple[ScheduledNotice, Sequence[int]]]:
    """Yield each kind with the ids of the agreements that are owed it, in batches."""
    for kind in SCHEDULED_NOTICES:
        key = f"{kind.path}pk"
        owed = list(kind.owed(access).order_by(key).values_list(key, flat=True))
        for start in range(0, len(owed), BATCH_SIZE):
            yield kind, owed[start : start + BATCH_SIZE]


def _prepare(
    kind: ScheduledNotice, ids: Sequence[int], current: Transaction, as_of: AccessContext
) -> None:
    drafts = []
    for each in kind.read(kind.owed(as_of), ids, as_of):
        agreement, about = each.agreement, f"{each.topic} {each.deadline}"
        notice = notice_about(agreement, kind.code, as_of.policy, **each.facts)
        proof, day = current.prove(agreement), each.fell_due or as_of.today
        drafts.append(ledger.Draft(proof, notice, agreement.case, about, day))
    ledger.prepare(drafts)


@app.periodic(cron="*/10 * * * *")
@app.task(name="reviews.reminders.tasks.remind", queueing_lock="remind")
def remind(timestamp: int) -> None:
    tick()
