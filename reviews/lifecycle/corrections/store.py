"""The writes that correct an agreement's newest status or amount, by appending rows."""

from datetime import date
from decimal import Decimal
from typing import TypeVar

from django.db.models import QuerySet
from django.utils.translation import gettext as _

from deliveries.codes import DeliveryState, Obstacle
from deliveries.ledger import store as ledger
from reviews.agreements import rules
from reviews.agreements.models import Agreement, Interval, Terms
from reviews.agreements.notices.rechecks import CORRECTABLE
from reviews.codes import REVIEW_OVERDUE, Status
from reviews.lifecycle import store
from reviews.payments.calculation import month_queue
from reviews.payments.calculation.proration import in_force
from workbench.authority.proofs import Proof
from workbench.authority.refusals import Invalid
from workbench.database import bulk

Entry = TypeVar("Entry", Interval, Terms)


def correct_status(
    agreement: Agreement, status: Status, reason: str, on: date, *, proof: Proof, note: str
) -> None:
    """Replace the newest status. If the new one starts later, the previous one fills the gap."""
    earlier = _previous_entries(agreement.intervals.all())
    if status in (Status.PENDING, Status.DECLINED):
        # An application can come before any terms, and is amended as one that was never paid.
        past = _entries_between(earlier, agreement.start_date, on) if earlier else {}
        if any(entry.status == Status.ACTIVE for entry in past.values()):
            sentence = _("It was active before that date, so it was no longer an application.")
            raise Invalid(sentence, field="on")
    else:
        rules.check_day(on, earliest=agreement.start_date, access=proof.access, field="on")
    changes = []
    # An imported ending has no earlier entry to restore, and nothing is paid for those days anyway.
    if earlier or agreement.status == Status.ACTIVE:
        for day, entry in _entries_between(earlier, agreement.status_since, on).items():
            changes.append(
                store.StatusChange(proof, agreement, Status(entry.status), entry.reason, day)
            )
    store.correct_status([*changes, store.StatusChange(proof, agreement, status, reason, on, note)])
    reviews = agreement.open_reviews.values()
    if reason == REVIEW_OVERDUE and not any(review.was_overdue(on) for review in reviews):
        store.mark_reviewed(agreement, proof=proof)
    _cancel_unsent_notices(agreement, proof)


def correct_terms(
    agreement: Agreement, amount: Decimal, on: date, *, proof: Proof, note: str
) -> None:
    """Replace the newest amount. If the new one starts later, the previous one fills the gap."""
    proof.require("agreement.correct_terms", on=agreement)
    since = agreement.terms_since
    between = _entries_between(_previous_entries(agreement.terms.all()), since, on)
    amounts = {day: entry.monthly_amount for day, entry in between.items()} | {on: amount}
    terms, cause = sorted(amounts.items()), Terms.Cause.CORRECTION
    bulk.insert(
        [
            Terms(agreement=agreement, monthly_amount=each, starts_on=day, cause=cause)
            for day, each in terms
        ]
    )
    proof.record(
        agreement,
        before={"monthly_amount": agreement.monthly_amount, "effective_on": since},
        after={"monthly_amount": amount, "effective_on": on, "stored": {"terms": terms}},
        reason=note,
    )
    agreement.monthly_amount, agreement.terms_since = amount, on
    bulk.update([agreement], "monthly_amount", "terms_since")
    month_queue.add_changed([month_queue.AgreementChange(proof, agreement, min(amounts))])
    _cancel_unsent_notices(agreement, proof)


def _previous_entries(entries: QuerySet[Entry]) -> list[Entry]:
    """Return the history without its newest entry, or any corrections of that entry."""
    rows = list(entries.order_by("pk"))
    newest = max(index for index, row in enumerate(rows) if not row.is_correction)
    # If the very first entry was corrected, it is the only one to fall back on.
    return rows[:newest] or rows[:-1][:1]


def _entries_between(earlier: list[Entry], since: date, until: date) -> dict[date, Entry]:
    """Return the earlier entries that apply from `since` to `until`, by their first day in it."""
    if until <= since:
        return {}
    if not earlier:
        raise Invalid(_("Nothing came before this entry, so it cannot start later."), field="on")
    days = {since, *(row.starts_on for row in earlier if since < row.starts_on < until)}
    history = [(row.starts_on, row) for row in earlier]
    return {day: in_force(history, day) or earlier[0] for day in sorted(days)}


def _cancel_unsent_notices(agreement: Agreement, proof: Proof) -> None:
    waiting = agreement.case.deliveries.filter(
        recipient=agreement.caregiver, state=DeliveryState.PREPARED, kind__in=CORRECTABLE
    )
    ledger.cancel(list(waiting.order_by("pk")), Obstacle.CORRECTED, proof=proof)
