"""The writes that change an agreement's status, amount or per diem."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from datetime import date
from decimal import Decimal
from typing import Any

from django.db.models import prefetch_related_objects

from deliveries.events import Event, publish
from deliveries.ledger import store as ledger
from reviews.agreements import rules
from reviews.agreements.models import Agreement, Interval, Review, Terms
from reviews.agreements.notices import wording
from reviews.codes import LIVE, Status
from reviews.lifecycle import scheduling
from reviews.payments.calculation import month_queue
from workbench.authority.proofs import Proof
from workbench.database import bulk

STATUS_FIELDS = ("status", "status_since", "status_reason")


@dataclass(frozen=True)
class NewTerms:
    proof: Proof
    agreement: Agreement
    monthly_amount: Decimal
    starts_on: date
    renewal_due: date | None  # The next renewal, if a renewal sets these terms.
    note: str = ""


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


def append_terms(changes: Sequence[NewTerms]) -> list[Terms]:
    """Give agreements new monthly amounts, and queue the months that these affect."""
    rows = []
    for change in changes:
        agreement, proof = change.agreement, change.proof
        proof.require("agreement.amend", on=agreement)
        # A pending agreement's terms may start in the future.
        if change.starts_on != agreement.terms_since:
            rules.check_day(change.starts_on, earliest=agreement.terms_since, access=proof.access)
        rows.append(
            Terms(
                agreement=agreement,
                monthly_amount=change.monthly_amount,
                starts_on=change.starts_on,
                cause=Terms.Cause.RENEWAL if change.renewal_due else Terms.Cause.AMENDMENT,
                renewal_due=change.renewal_due,
            )
        )
        proof.record(
            agreement,
            before={"monthly_amount": agreement.monthly_amount},
            after={"monthly_amount": change.monthly_amount, "effective_on": change.starts_on},
            reason=change.note,
        )
        agreement.monthly_amount, agreement.terms_since = change.monthly_amount, change.starts_on
    bulk.insert(rows)
    bulk.update([change.agreement for change in changes], "monthly_amount", "terms_since")
    month_queue.add_changed(
        [month_queue.AgreementChange(c.proof, c.agreement, c.starts_on) for c in changes]
    )
    return rows


def record_per_diem(
    agreement: Agreement, begins_on: date | None, *, proof: Proof, note: str
) -> None:
    proof.require("agreement.record_per_diem", on=agreement)
    was, agreement.per_diem_from = agreement.per_diem_from, begins_on
    bulk.update([agreement], "per_diem_from")
    proof.record(
        agreement, before={"per_diem_from": was}, after={"per_diem_from": begins_on}, reason=note
    )
    month_queue.add_changed(
        [month_queue.AgreementChange(proof, agreement, min(filter(None, (was, begins_on))))]
    )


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
    ledger.prepare(
        [
            ledger.Draft(
                c.proof,
                wording.status_notice(c.agreement, c.status, c.reason, c.on, c.proof.access.policy),
                c.agreement.case,
            )
            for c in changes
            if c.completing is None  # A review prepares the notice that its approver saw.
        ]
    )
    return rows


def start(agreement: Agreement, on: date, *, proof: Proof, note: str = "") -> None:
    """Activate or reinstate the agreement. The caller prepares the notice."""
    access = proof.access
    proof.require(rules.action_to_start(agreement), on=agreement)
    rules.check_startable(agreement, access)
    rules.check_day(on, earliest=rules.earliest_start(agreement), access=access)
    _apply([StatusChange(proof, agreement, Status.ACTIVE, "", on, note)])


def correct_status(changes: Sequence[StatusChange]) -> None:
    """Apply status changes to one agreement, in order, without the usual rules of transition."""
    for change in changes:
        change.proof.require("agreement.correct_status", on=change.agreement)
    _apply(changes)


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
        pk: scheduling.reviews_on_starting(c.proof, c.agreement, c.on)
        for pk, c in last.items()
        if c.status in LIVE and c.agreement.status not in LIVE
    }
    rows = []
    for change in changes:
        agreement = change.agreement
        before = {name: getattr(agreement, name) for name in STATUS_FIELDS}
        after = dict(zip(STATUS_FIELDS, (change.status, change.on, change.reason), strict=True))
        vars(agreement).update(after, is_reviewed=False)
        opened = opening.get(agreement.pk, ()) if change is last[agreement.pk] else ()
        dues = {f"{review.kind}_due": review.due_on for review in opened}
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
    scheduling.open_reviews([review for each in opening.values() for review in each])
    month_queue.add_changed(
        [month_queue.AgreementChange(c.proof, c.agreement, c.on) for c in changes]
    )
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
