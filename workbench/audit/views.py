"""The journal's list, and the page of one entry with what it led to."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date
from itertools import groupby
from operator import attrgetter

from django.http import HttpResponse, HttpResponseBase
from django.shortcuts import get_object_or_404, render

from deliveries.attention.models import AnnotatedDelivery
from workbench.audit.journal import views
from workbench.audit.notices import notices_of
from workbench.authority.access import AccessContext
from workbench.authority.actors import Via
from workbench.authority.clock import business_day
from workbench.journal.models import Entry
from workbench.journal.queries import history
from workbench.ui.history import entries
from workbench.ui.history.queries import visible_entries
from workbench.ui.requests import Request

RECALCULATIONS = ("payment.write", "payment.void", "adjustment.open", "adjustment.supersede")
# The facts that say from when a change affects payments. Moving a date affects the old one too.
EFFECTIVE_DATE_FACTS = {
    "after": ("status_since", "effective_on", "per_diem_from", "first_month"),
    "before": ("effective_on", "per_diem_from"),
}


def journal(request: Request) -> HttpResponseBase:
    return views.journal(request, "audit/journal.html")


def entry(request: Request, pk: int) -> HttpResponse:
    access = request.access
    found = get_object_or_404(visible_entries(access), pk=pk)
    if not found.is_genuine:
        return render(request, "audit/forged.html", {"entry": found})
    context = {
        "entry": found,
        "description": entries.describe(found, access.policy),
        "via": Via(found.facts["via"]).label,
        "effects": effects_of(found, access),
    }
    return render(request, "audit/entry.html", context)


@dataclass(frozen=True)
class EntryEffects:
    same_transaction: list[Entry]
    notices: list[AnnotatedDelivery]
    payments: list[Entry]
    causes: list[Entry]  # If the entry is a recalculation, the change that called for it.


def effects_of(entry: Entry, access: AccessContext) -> EntryEffects | None:
    """Return the effects of an entry about a case. Whoever sees the entry sees its whole case."""
    if entry.case_id is None:
        return None
    entries = history("case", entry.case_id).reverse()
    transactions = [
        list(transaction)
        for _key, transaction in groupby(entries, attrgetter("at", "actor_id", "run"))
    ]
    if not (
        own := next((transaction for transaction in transactions if entry in transaction), None)
    ):
        return None
    caused = _recalculations(transactions, access)
    return EntryEffects(
        same_transaction=[
            each for each in own if each != entry and each.action != "event.prepared"
        ],
        notices=notices_of(entry) if any(e.action == "delivery.prepared" for e in own) else [],
        payments=[each for each, transaction in caused.items() if transaction is own],
        causes=[each for each in caused.get(entry, ()) if _effective_from([each])],
    )


def _recalculations(
    transactions: list[list[Entry]], access: AccessContext
) -> dict[Entry, list[Entry]]:
    """Map each recalculation to the last change that queued its month.

    A change queues the months from its effective date to the day on which it was made.
    """
    caused: dict[Entry, list[Entry]] = {}
    changes: list[tuple[date, date, list[Entry]]] = []
    for transaction in transactions:
        for entry in transaction:
            if entry.action in RECALCULATIONS and entry.facts.get("proof") == "payment.reconcile":
                month = date.fromisoformat(entry.facts["after"]["month"])
                for first, last, change in changes:
                    if first <= month <= last:
                        caused[entry] = change
        if since := _effective_from(transaction):
            made_on = business_day(transaction[0].at, access.policy.agency.time_zone)
            changes.append((since.replace(day=1), made_on, transaction))
    return caused


def _effective_from(transaction: Sequence[Entry]) -> date | None:
    days = [
        date.fromisoformat(day)
        for entry in transaction
        if entry.subject_type == "agreement" and entry.action != "sweep.handoff"
        for side, names in EFFECTIVE_DATE_FACTS.items()
        for name in names
        if (day := entry.facts.get(side, {}).get(name))
    ]
    return min(days, default=None)
