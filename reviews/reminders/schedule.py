"""Preparing what is owed today. Nothing is remembered between ticks but the ledger itself."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from datetime import date, datetime, time, timedelta

from deliveries.ledger import store as ledger
from reviews.agreements.models import Agreement
from reviews.agreements.notices.wording import notice_to_caregiver
from reviews.reminders.kinds import SCHEDULED, Scheduled
from workbench.authority.access import AccessContext
from workbench.authority.actors import SYSTEM
from workbench.authority.refusals import Busy, Paused
from workbench.authority.transaction import Transaction, authority

STEP = 100
NOON = time(12)


def tick() -> None:
    access = AccessContext.of(SYSTEM)
    if access.gate.paused:
        return
    with suppress(Paused):
        for kind, ids in _owed(access):
            # They are still owed at the next tick.
            with suppress(Busy), authority("reminder.prepare", actor=SYSTEM) as current:
                Agreement.lock(ids)
                _prepare(kind, ids, current, current.access)


def prepare_since(first: date, current: Transaction) -> None:
    """For a restore: all that a worker would have prepared, had it run on each day from this."""
    access = current.access
    for days in range((access.today - first).days + 1):
        day = first + timedelta(days=days)
        then = replace(access, now=datetime.combine(day, NOON, access.policy.agency.time_zone))
        for kind, ids in _owed(then):
            _prepare(kind, ids, current, then)


def _owed(access: AccessContext) -> Iterator[tuple[Scheduled, Sequence[int]]]:
    for kind in SCHEDULED:
        key = f"{kind.path}pk"
        owed = list(kind.owed(access).order_by(key).values_list(key, flat=True))
        for start in range(0, len(owed), STEP):
            yield kind, owed[start : start + STEP]


def _prepare(
    kind: Scheduled, ids: Sequence[int], current: Transaction, as_of: AccessContext
) -> None:
    drafts = []
    for each in kind.read(kind.owed(as_of), ids, as_of):
        agreement, about = each.agreement, f"{each.topic} {each.names}"
        notice = notice_to_caregiver(agreement, kind.code, as_of.policy, **each.facts)
        proof, day = current.prove(agreement), each.fell_due or as_of.today
        drafts.append(ledger.Draft(proof, notice, agreement.case, about, day))
    ledger.prepare(drafts)
