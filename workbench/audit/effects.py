"""What an entry led to: the rest of its step, its notices, and the payments put right after it."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date
from itertools import groupby
from operator import attrgetter

from deliveries.attention.models import AnnotatedDelivery
from workbench.audit.telling import notices_of
from workbench.authority.access import AccessContext
from workbench.authority.clock import business_day
from workbench.journal.models import Entry
from workbench.journal.queries import history

RECALCULATIONS = ("payment.write", "payment.void", "adjustment.open", "adjustment.supersede")
# The facts that say from when a change bears on payments. Moving a date also bears on the old one.
FROM_DAYS = {
    "after": ("status_since", "effective_on", "per_diem_from", "first_month"),
    "before": ("effective_on", "per_diem_from"),
}


@dataclass(frozen=True)
class Effects:
    same_step: list[Entry]
    notices: list[AnnotatedDelivery]
    payments: list[Entry]
    causes: list[Entry]  # Of a recalculation: the change that called for it.


def effects_of(entry: Entry, access: AccessContext) -> Effects | None:
    """The reader sees the entry, and so everything in its case."""
    if entry.case_id is None:
        return None
    entries = history("case", entry.case_id).reverse()
    steps = [list(step) for _key, step in groupby(entries, attrgetter("at", "actor_id", "run"))]
    if not (own := next((step for step in steps if entry in step), None)):
        return None
    caused = _recalculations(steps, access)
    return Effects(
        same_step=[each for each in own if each != entry and each.action != "event.prepared"],
        notices=notices_of(entry) if any(e.action == "delivery.prepared" for e in own) else [],
        payments=[each for each, step in caused.items() if step is own],
        causes=[each for each in caused.get(entry, ()) if _bears_from([each])],
    )


def _recalculations(steps: list[list[Entry]], access: AccessContext) -> dict[Entry, list[Entry]]:
    """Each with the last change that queued its month. A change queues none after its own."""
    caused: dict[Entry, list[Entry]] = {}
    changes: list[tuple[date, date, list[Entry]]] = []
    for step in steps:
        for entry in step:
            if entry.action in RECALCULATIONS and entry.facts.get("proof") == "payment.reconcile":
                month = date.fromisoformat(entry.facts["after"]["month"])
                for first, last, change in changes:
                    if first <= month <= last:
                        caused[entry] = change
        if since := _bears_from(step):
            made_on = business_day(step[0].at, access.policy.agency.time_zone)
            changes.append((since.replace(day=1), made_on, step))
    return caused


def _bears_from(step: Sequence[Entry]) -> date | None:
    days = [
        date.fromisoformat(day)
        for entry in step
        if entry.subject_type == "agreement" and entry.action != "sweep.handoff"
        for side, names in FROM_DAYS.items()
        for name in names
        if (day := entry.facts.get(side, {}).get(name))
    ]
    return min(days, default=None)
