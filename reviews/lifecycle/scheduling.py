"""Opening and superseding slots, which is always the effect of some other change."""

from collections.abc import Sequence
from datetime import date
from typing import Any, NamedTuple

from reviews.agreements.models import Agreement, Review
from reviews.agreements.policy import Reviews
from reviews.codes import ReviewKind, ReviewOutcome, ReviewState, Status
from reviews.lifecycle import due_dates
from workbench.authority.access import AccessContext
from workbench.authority.proofs import Proof
from workbench.database import bulk

COMPLETERS = ("review.approve", "review.submit")
EITHER = ("review.reschedule", "review.reschedule_outside", "agreement.correct_status")
OPENERS = (*COMPLETERS, *EITHER, "import.agreements", "agreement.activate", "agreement.reinstate")
SUPERSEDERS = (*EITHER, "review.approve", "agreement.terminate", "agreement.expire")


class Slot(NamedTuple):
    proof: Proof
    agreement: Agreement
    kind: str
    due_on: date
    previous: Review | None = None


def open_slots(slots: Sequence[Slot]) -> None:
    """The caller journals their dates, with the change that opens them."""
    for slot in slots:
        slot.proof.require_within(*OPENERS, case=slot.agreement.case)
        _forget_open(slot.agreement)
    bulk.insert(
        [
            Review(
                agreement_id=agreement.pk,
                kind=kind,
                due_on=due_on,
                previous_id=previous and previous.pk,
                **_unfinished_work(previous),
            )
            for _proof, agreement, kind, due_on, previous in slots
        ]
    )


def _unfinished_work(previous: Review | None) -> dict[str, Any]:
    """Return what a review takes over from the one that it replaces, so that no work is lost."""
    if previous is None or previous.state != ReviewState.SUPERSEDED:
        return {}
    kept = ("stage", "stage_at", "findings_id", "draft_id", "verdict")
    return {name: getattr(previous, name) for name in kept}


def supersede(reviews: Sequence[tuple[Proof, Review]]) -> None:
    for proof, review in reviews:
        proof.require_within(*SUPERSEDERS, case=review.agreement.case)
        review.state, review.superseded_on = ReviewState.SUPERSEDED, proof.access.today
        _forget_open(review.agreement)
        facts = {"kind": review.kind, "due_on": review.due_on}
        proof.record(review, event="review.supersede", after=facts)
    bulk.update([review for _proof, review in reviews], "state", "superseded_on")


def load_open(agreements: Sequence[Agreement]) -> None:
    """Give each its `open_reviews`, in one query."""
    unread = {each.pk: each for each in agreements if "open_reviews" not in vars(each)}
    for agreement in unread.values():
        agreement.open_reviews = {}
    for review in Review.objects.filter(agreement__in=unread, state=ReviewState.OPEN).order_by(
        "due_on"
    ):
        review.agreement = unread[review.agreement_id]
        review.agreement.open_reviews[review.kind] = review


def to_start(proof: Proof, agreement: Agreement, on: date) -> list[Slot]:
    dues = dues_on_starting(agreement, on, proof.access)
    last = agreement.reviews.order_by("pk")
    return [Slot(proof, agreement, k, due, last.filter(kind=k).last()) for k, due in dues.items()]


def dues_on_starting(agreement: Agreement, on: date, access: AccessContext) -> dict[str, date]:
    """Return the due dates of the reviews that its ending closed, or else of a whole cycle."""
    newest = {review.kind: review for review in agreement.reviews.order_by("pk")}
    closed = {
        kind: review.due_on
        for kind, review in newest.items()
        if review.state == ReviewState.SUPERSEDED or review.outcome == ReviewOutcome.TERMINATED
    }
    if ReviewKind.RENEWAL not in closed or agreement.status == Status.PENDING:
        closed = due_dates.cycle_from(on, access.policy[Reviews].programmes[agreement.programme])
    return due_dates.not_overdue(closed, access.today)


def _forget_open(agreement: Agreement) -> None:
    vars(agreement).pop("open_reviews", None)
