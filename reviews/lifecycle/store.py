"""The writes that change or correct an agreement's status, amount or per diem."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from datetime import date
from decimal import Decimal
from typing import Any, TypeVar

from django.db.models import QuerySet, prefetch_related_objects
from django.utils.translation import gettext as _

from deliveries.codes import DeliveryState, Obstacle
from deliveries.events import Event, publish
from deliveries.ledger import store as ledger
from reviews.agreements import rules
from reviews.agreements.models import Agreement, Interval, Review, Terms
from reviews.agreements.notices import wording
from reviews.agreements.notices.kinds import CORRECTABLE
from reviews.codes import LIVE, REVIEW_OVERDUE, Status
from reviews.lifecycle import scheduling
from reviews.payments.calculation.proration import in_force
from reviews.payments.calculation.recalculation import AgreementChange, queue_changed_months
from workbench.authority.proofs import Proof
from workbench.authority.refusals import Invalid
from workbench.database import bulk

STATUS_FIELDS = ("status", "status_since", "status_reason")
Entry = TypeVar("Entry", Interval, Terms)


@dataclass(frozen=True)
class StatusChange:
    proof: Proof
    agreement: Agreement
    status: Status
    reason: str
    on: date
    note: str = ""
    completing: Review | None = None  # The review that decided it, which is not superseded.
    facts: Mapping[str, Any] = field(default_factory=dict)  # Extra facts for the journal.


def amend(
    agreement: Agreement,
    amount: Decimal,
    on: date,
    *,
    proof: Proof,
    note: str = "",
    renewal_due: date | None = None,
) -> Terms:
    """Give the agreement a new monthly amount. A renewal also gives the next one's due date."""
    proof.require("agreement.amend", on=agreement)
    # A pending agreement's terms may start in the future.
    if on != agreement.terms_since:
        rules.check_day(on, earliest=agreement.terms_since, access=proof.access)
    before = {"monthly_amount": agreement.monthly_amount}
    after = {"monthly_amount": amount, "effective_on": on}
    proof.record(agreement, before=before, after=after, reason=note)
    cause = Terms.Cause.RENEWAL if renewal_due else Terms.Cause.AMENDMENT
    return _add_terms(agreement, [(on, amount)], proof, cause=cause, renewal_due=renewal_due)


def _add_terms(
    agreement: Agreement, amounts: Sequence[tuple[date, Decimal]], proof: Proof, **fields: Any
) -> Terms:
    """Save amounts in order of date, queue the months that they affect, and return the last."""
    rows = [
        Terms(agreement=agreement, starts_on=day, monthly_amount=amount, **fields)
        for day, amount in amounts
    ]
    bulk.insert(rows)
    agreement.terms_since, agreement.monthly_amount = amounts[-1]
    bulk.update([agreement], "monthly_amount", "terms_since")
    queue_changed_months([AgreementChange(proof, agreement, rows[0].starts_on)])
    return rows[-1]


def record_per_diem(
    agreement: Agreement, begins_on: date | None, *, proof: Proof, note: str
) -> None:
    proof.require("agreement.record_per_diem", on=agreement)
    was, agreement.per_diem_from = agreement.per_diem_from, begins_on
    bulk.update([agreement], "per_diem_from")
    proof.record(
        agreement, before={"per_diem_from": was}, after={"per_diem_from": begins_on}, reason=note
    )
    queue_changed_months([AgreementChange(proof, agreement, min(filter(None, (was, begins_on))))])


def change_status(changes: Sequence[StatusChange]) -> list[Interval]:
    """Suspend, terminate, expire or decline agreements, and prepare their notices."""
    for change in changes:
        agreement, access = change.agreement, change.proof.access
        code = rules.action_for(agreement, change.status)
        change.proof.require(code, on=agreement, reason=change.reason)
        rules.check_reason(change.status, change.reason, access)
        # An imported application may be dated from a future start.
        earliest = min(agreement.status_since, access.today)
        rules.check_day(change.on, earliest=earliest, access=access)
    rows = _apply(changes)
    drafts = []
    for c in changes:
        if c.completing is None:  # A review prepares the notice that its approver saw.
            policy = c.proof.access.policy
            notice = wording.status_notice(c.agreement, c.status, c.reason, c.on, policy)
            drafts.append(ledger.Draft(c.proof, notice, c.agreement.case))
    ledger.prepare(drafts)
    return rows


def start(agreement: Agreement, on: date, *, proof: Proof, note: str = "") -> None:
    """Activate or reinstate the agreement. The caller prepares the notice."""
    access = proof.access
    proof.require(rules.action_to_start(agreement), on=agreement)
    rules.check_startable(agreement, access)
    rules.check_day(on, earliest=rules.earliest_start(agreement), access=access)
    _apply([StatusChange(proof, agreement, Status.ACTIVE, "", on, note)])


def mark_reviewed(agreement: Agreement, *, proof: Proof) -> None:
    """Record that the overdue review for which the agreement is suspended is complete."""
    proof.require_within(
        *scheduling.COMPLETING_ACTIONS, "agreement.correct_status", case=agreement.case
    )
    agreement.is_reviewed = True
    bulk.update([agreement], "is_reviewed")
    proof.record(agreement, event="agreement.reviewed")


def _apply(changes: Sequence[StatusChange]) -> list[Interval]:
    """Write status changes, and update the reviews, payments and events that depend on them.

    Every change of status goes through this function.
    """
    prefetch_related_objects([change.agreement for change in changes], *Agreement.loaded_with)
    last = {change.agreement.pk: change for change in changes}
    ending = [c for c in last.values() if c.status not in LIVE and c.agreement.status in LIVE]
    opening = {
        pk: scheduling.dues_on_starting(c.agreement, c.on, c.proof.access)
        for pk, c in last.items()
        if c.status in LIVE and c.agreement.status not in LIVE
    }
    rows = []
    for change in changes:
        agreement = change.agreement
        before = {name: getattr(agreement, name) for name in STATUS_FIELDS}
        after = dict(zip(STATUS_FIELDS, (change.status, change.on, change.reason), strict=True))
        vars(agreement).update(after, is_reviewed=False)
        opened = opening.get(agreement.pk, {}) if change is last[agreement.pk] else {}
        dues = {f"{kind}_due": due_on for kind, due_on in opened.items()}
        facts = {**after, **dues, **change.facts}
        change.proof.record(agreement, before=before, after=facts, reason=change.note)
        rows.append(current_interval(agreement))
        rows[-1].is_correction = change.proof.action.code == "agreement.correct_status"
    bulk.insert(rows)
    bulk.update([change.agreement for change in last.values()], *STATUS_FIELDS, "is_reviewed")
    scheduling.prefetch_open_reviews([change.agreement for change in ending])
    scheduling.supersede(
        [
            (change.proof, review)
            for change in ending
            for review in change.agreement.open_reviews.values()
            if review != change.completing
        ]
    )
    for pk, opened in opening.items():
        change = last[pk]
        previous = scheduling.newest_reviews(change.agreement)
        scheduling.open_reviews([(change.agreement, opened)], previous, proof=change.proof)
    queue_changed_months([AgreementChange(c.proof, c.agreement, c.on) for c in changes])
    publish([_event(change) for change in changes])
    return rows


def _event(change: StatusChange) -> Event:
    case = change.agreement.case
    data = {"reference": case.reference, "reason": change.reason, "effective_on": change.on}
    return Event(change.proof, f"agreement.{change.status}", data, case)


def current_interval(agreement: Agreement) -> Interval:
    """Return an unsaved interval for the agreement's current status."""
    return Interval(
        agreement_id=agreement.pk,
        status=agreement.status,
        starts_on=agreement.status_since,
        reason=agreement.status_reason,
    )


def correct_status(
    agreement: Agreement, status: Status, reason: str, on: date, *, proof: Proof, note: str
) -> None:
    """Replace the newest status. If the new one starts later, the previous one fills the gap."""
    proof.require("agreement.correct_status", on=agreement)
    earlier = _previous_entries(agreement.intervals.all())
    if status in (Status.PENDING, Status.DECLINED):
        # An application can come before any terms, and is amended as one that was never paid.
        past = _entries_between(earlier, agreement.start_date, on) if earlier else {}
        if any(entry.status == Status.ACTIVE for entry in past.values()):
            sentence = _(
                "The agreement was already active before that date, so it cannot be pending or "
                "declined then."
            )
            raise Invalid(sentence, field="on")
    else:
        rules.check_day(on, earliest=agreement.start_date, access=proof.access, field="on")
    changes = []
    # An imported ending has no earlier entry to restore, and nothing is paid for those days anyway.
    if earlier or agreement.status == Status.ACTIVE:
        for day, entry in _entries_between(earlier, agreement.status_since, on).items():
            changes.append(StatusChange(proof, agreement, Status(entry.status), entry.reason, day))
    _apply([*changes, StatusChange(proof, agreement, status, reason, on, note)])
    reviews = agreement.open_reviews.values()
    if reason == REVIEW_OVERDUE and not any(review.was_overdue(on) for review in reviews):
        mark_reviewed(agreement, proof=proof)
    _cancel_unsent_notices(agreement, proof)


def correct_terms(
    agreement: Agreement, amount: Decimal, on: date, *, proof: Proof, note: str
) -> None:
    """Replace the newest amount. If the new one starts later, the previous one fills the gap."""
    proof.require("agreement.correct_terms", on=agreement)
    since = agreement.terms_since
    between = _entries_between(_previous_entries(agreement.terms.all()), since, on)
    amounts = {day: entry.monthly_amount for day, entry in between.items()} | {on: amount}
    terms = sorted(amounts.items())
    proof.record(
        agreement,
        before={"monthly_amount": agreement.monthly_amount, "effective_on": since},
        after={"monthly_amount": amount, "effective_on": on, "stored": {"terms": terms}},
        reason=note,
    )
    _add_terms(agreement, terms, proof, cause=Terms.Cause.CORRECTION)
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
        raise Invalid(
            _("This is the agreement's first entry, so it cannot start on a later date."),
            field="on",
        )
    days = {since, *(row.starts_on for row in earlier if since < row.starts_on < until)}
    history = [(row.starts_on, row) for row in earlier]
    return {day: in_force(history, day) or earlier[0] for day in sorted(days)}


def _cancel_unsent_notices(agreement: Agreement, proof: Proof) -> None:
    waiting = agreement.case.deliveries.filter(
        recipient=agreement.caregiver, state=DeliveryState.PREPARED, kind__in=CORRECTABLE
    )
    ledger.cancel(list(waiting.order_by("pk")), Obstacle.CORRECTED, proof=proof)
