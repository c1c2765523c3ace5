"""The writes that take a review from findings to completion."""

from collections.abc import Mapping, Sequence
from datetime import date

from deliveries.ledger import store as ledger
from deliveries.notices import Notice
from reviews.agreements import rules
from reviews.agreements.models import Review
from reviews.agreements.policy import Reviews
from reviews.casework import effects
from reviews.casework.models import Draft, Evidence, Findings
from reviews.codes import STATUS_AFTER, ReviewKind, ReviewOutcome, ReviewStage, ReviewState
from reviews.lifecycle import scheduling
from reviews.lifecycle import store as lifecycle
from reviews.lifecycle.caregivers import store as caregivers
from workbench.authority.policy import Policy
from workbench.authority.proofs import Proof
from workbench.database import bulk
from workbench.files.models import StoredFile

COMPLETION_FIELDS = ("state", "outcome", "completed_on", "completed_by", "terms", "interval")


def needs_no_approval(review: Review, findings: Findings, policy: Policy) -> bool:
    return (
        review.kind == ReviewKind.PAPER
        and findings.outcome == ReviewOutcome.CONTINUED
        and not policy[Reviews].paper_continued_needs_approval
    )


def submit(
    review: Review, findings: Findings, files: Sequence[StoredFile], *, proof: Proof
) -> None:
    proof.require("review.submit", on=review)
    bulk.insert([findings])
    bulk.insert([Evidence(findings=findings, file=file) for file in files])
    review.findings, review.draft = findings, None
    _set_stage(review, ReviewStage.SUBMITTED, verdict="", proof=proof)
    proposed = ("outcome", "completed_on", "monthly_amount", "effective_on")
    proof.record(
        review,
        after={
            **{name: getattr(findings, name) for name in proposed},
            "status_reason": findings.reason,
            "whose_death": findings.whose_death,
            "evidence": findings.evidence_reference,
            "files": [file.name for file in files] or None,
        },
        reason=findings.note,
    )


def save_draft(
    review: Review, answers: Mapping[str, str], files: Sequence[StoredFile], *, proof: Proof
) -> None:
    proof.require("review.submit", on=review)
    review.draft = Draft.objects.create(
        saved_by=proof.access.person,
        saved_at=proof.access.now,
        answers=answers,
        file_ids=[file.pk for file in files],
    )
    bulk.update([review], "draft")
    proof.record(review, event="review.draft")


def withdraw(review: Review, *, proof: Proof, note: str) -> None:
    proof.require("review.withdraw", on=review)
    _set_stage(review, ReviewStage.TO_DO, verdict="", proof=proof)
    proof.record(review, reason=note)


def reschedule(review: Review, due_on: date, *, proof: Proof, note: str) -> Review:
    """Replace the review with one due on another day, which keeps its draft and findings."""
    proof.require("review.reschedule", "review.reschedule_outside", on=review)
    scheduling.supersede([(proof, review)])
    dues = {review.kind: due_on}
    scheduling.open_reviews([(review.agreement, dues)], {review.kind: review}, proof=proof)
    moved = review.agreement.open_reviews[review.kind]
    after = {"due_on": due_on, "stored": {"opens": (review.kind, due_on)}}
    proof.record(moved, before={"due_on": review.due_on}, after=after, reason=note)
    return moved


def return_findings(review: Review, *, proof: Proof, reason: str) -> None:
    proof.require("review.return", on=review)
    _set_stage(review, ReviewStage.RETURNED, verdict=reason, proof=proof)
    proof.record(review, reason=reason)


def complete(
    review: Review,
    findings: Findings,
    *,
    proof: Proof,
    note: str = "",
    reinstating_on: date | None = None,
) -> list[Notice]:
    """Complete the review, apply its outcome, open the next reviews, and return the notices."""
    access, agreement = proof.access, review.agreement
    if needs_no_approval(review, findings, access.policy):
        proof.require("review.approve", "review.submit", on=review)
    else:
        proof.require("review.approve", on=review)
    if findings.whose_death:
        caregivers.record_death(agreement, findings.whose_death, proof=proof)
    predicted = effects.predict(review, findings, access, reinstating_on)
    proof.record(
        review,
        event="review.complete" if proof.action.code == "review.submit" else "",
        after={
            "outcome": findings.outcome,
            "completed_on": findings.completed_on,
            **{f"{kind}_due": due_on for kind, due_on in predicted.opens.items()},
            "stored": {"closes": (review.kind, review.due_on)},
        },
        reason=note,
    )

    if findings.monthly_amount is not None and findings.effective_on:
        review.terms = lifecycle.amend(
            agreement,
            findings.monthly_amount,
            findings.effective_on,
            proof=proof.transaction.prove(agreement, code="agreement.amend"),
            renewal_due=predicted.opens[ReviewKind.RENEWAL],
        )
    if status := STATUS_AFTER.get(findings.outcome):
        stopping = proof.transaction.prove(agreement, code=rules.action_for(agreement, status))
        change = lifecycle.StatusChange(
            stopping, agreement, status, findings.reason, findings.completed_on, completing=review
        )
        (review.interval,) = lifecycle.change_status([change])

    review.state, review.outcome, review.verdict = ReviewState.COMPLETED, findings.outcome, note
    review.completed_on, review.completed_by = findings.completed_on, access.person
    bulk.update([review], *COMPLETION_FIELDS, "verdict")
    scheduling.supersede([(proof, other) for other in predicted.supersedes if other.is_open])
    previous = dict.fromkeys(predicted.opens, review)
    scheduling.open_reviews([(agreement, predicted.opens)], previous, proof=proof)
    if predicted.clears_suspension:
        lifecycle.mark_reviewed(agreement, proof=proof)
    if reinstating_on:
        reinstating = proof.transaction.prove(agreement, code="agreement.reinstate_after_review")
        lifecycle.start(agreement, reinstating_on, proof=reinstating)
    ledger.prepare([ledger.Draft(proof, notice, agreement.case) for notice in predicted.notices])
    return predicted.notices


def _set_stage(review: Review, stage: ReviewStage, *, verdict: str, proof: Proof) -> None:
    review.stage, review.stage_at, review.verdict = stage, proof.access.now, verdict
    bulk.update([review], "stage", "stage_at", "findings", "draft", "verdict")
