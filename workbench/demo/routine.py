"""The work that comes around all year: reviews, reminders, letters and each month's payments."""

from datetime import date, timedelta
from decimal import Decimal
from itertools import count
from random import Random
from typing import Any

from django.core.files.uploadedfile import SimpleUploadedFile

from deliveries.codes import ChannelName, DeliveryState
from deliveries.ledger.models import Delivery
from deliveries.letters.models import LetterBatch
from reviews.agreements.models import Review
from reviews.casework import queries as casework
from reviews.codes import ReviewKind, ReviewOutcome, ReviewStage, Status
from reviews.payments import jobs
from reviews.payments import queries as payments
from reviews.payments.codes import AdjustmentStage, BatchState, Resolution
from reviews.payments.models import Adjustment, Batch, Month, Payment
from reviews.reminders import tasks as reminders
from reviews.sweep import tasks as sweep
from workbench.authority.access import AccessContext
from workbench.authority.actors import Actor
from workbench.authority.clock import add_months
from workbench.authority.models import Office, Person
from workbench.demo.acting import act, person
from workbench.demo.calendar import Calendar, Story, today
from workbench.seals import sealing

# Supervisors approve in one sitting, this many days apart.
ROUND = 14
TO_DO = Review.objects.filter(
    casework.OPEN, stage=ReviewStage.TO_DO, agreement__status=Status.ACTIVE
).select_related("agreement__case__owner", "agreement__case__office")
UNCHANGED = [
    {"outcome": ReviewOutcome.CONTINUED, "note": note}
    for note in (
        "I made a home visit, and confirmed that the child is enrolled in school.",
        "The annual statement is signed. Nothing has changed.",
        "I met the caregiver and the child. All is in order.",
    )
]
RAISES = [
    {"outcome": ReviewOutcome.CHANGED, "note": "The child has moved into the next age band."},
    {"outcome": ReviewOutcome.CHANGED, "note": "An assessment supports the higher rate of care."},
]
ADOPTED = {
    "outcome": ReviewOutcome.TERMINATED,
    "reason": "adoption",
    "note": "The adoption is final. The court order is on file.",
}
RETURN_REASON = "Please attach the signed statement."


def approver(office: Office) -> Person:
    cast = {"ALDER": "supervisor2", "BIRCH": "outsider"}
    return person(cast.get(office.code, f"{office.code.lower()}.lead"))


def submit(review: Review, findings: dict[str, Any]) -> None:
    agreement, answers = review.agreement, dict(findings)
    if answers["outcome"] == ReviewOutcome.CHANGED:
        answers["monthly_amount"] = agreement.monthly_amount + Decimal("42.50")
    notes = f"Made-up visit notes for {agreement}.\n\n{answers['note']}\n"
    act(
        agreement.case.owner,
        "review.submit",
        review,
        completed_on=today(),
        evidence_reference=f"Case file {agreement}/{today().year}",
        files=[SimpleUploadedFile("visit-notes.txt", notes.encode())],
        **answers,
    )


def reviews(calendar: Calendar, *, until: date) -> Story:
    """Start the reviews that fall due in each round. Most of those due after `until` are left."""
    started: set[int] = set()
    for number in count():
        due = TO_DO.filter(due_on__lte=today() + timedelta(days=ROUND)).exclude(pk__in=started)
        for review in due.order_by("pk"):
            started.add(review.pk)
            if review.due_on <= until or calendar.random.random() < 0.1:
                calendar.add(_review(review, calendar.random), today())
        if number % 3 == 0:
            calendar.add(_remind(), today())
        yield ROUND


def _remind() -> Story:
    """End a sitting's day, once it is known which reviews are still to do."""
    reminders.tick()
    post_letters()
    yield 0
    sealing.seal()


def _review(review: Review, random: Random) -> Story:
    """Do a review in the next round or two, and decide on it at that round's end."""
    yield random.choice([0, 0, ROUND])
    sitting = today() + timedelta(days=ROUND)
    # A paper review needs no approval, so its notice goes with the sitting's.
    is_paper = review.kind == ReviewKind.PAPER
    yield ROUND if is_paper else random.choice([3, 7, 9, 10, 13, 13, ROUND])
    if not TO_DO.filter(pk=review.pk).exists():
        return
    if is_paper:
        submit(review, {"outcome": ReviewOutcome.CONTINUED, "note": "The signed form came back."})
        return
    findings = random.choices([*UNCHANGED, *RAISES, ADOPTED], [9, 9, 9, 2, 2, 1])[0]
    submit(review, findings)
    yield (sitting - today()).days
    supervisor = approver(review.agreement.case.office)
    if random.random() < 0.12:
        act(supervisor, "review.return", review, reason=RETURN_REASON)
        yield ROUND // 2
        submit(review, findings)
        yield ROUND // 2
    act(supervisor, "review.approve", review, date_checked="on")


def post_letters() -> None:
    waiting = Delivery.objects.filter(channel=ChannelName.LETTER, state=DeliveryState.PREPARED)
    for office in Office.objects.filter(pk__in=waiting.values("case__office")):
        if batch := print_letters(office):
            act(approver(office), "letters.posted", batch)


def print_letters(office: Office) -> LetterBatch | None:
    """Print the office's letters, and return their batch unless none was still needed."""
    url = act(approver(office), "letters.batch", office).url
    batch = LetterBatch.objects.order_by("pk").last()
    return batch if batch and batch.get_absolute_url() == url else None


def months(*, last_paid: date) -> Story:
    """Calculate each month as it begins, and pay the one that has ended."""
    while True:
        month = today().replace(day=1)
        yield (add_months(month, 1) - today()).days
        jobs.catch_up()
        if month == last_paid:
            sweep.tick()
        if month <= last_paid:
            _resolve_adjustments()
            yield from pay(month)


def pay(month: date) -> Story:
    """Release the month, and record every batch as paid once the bank has answered."""
    finance = person("finance")
    ready = payments.next_batch(AccessContext.of(Actor.of(finance)), month)
    number, total = payments.sum_of(ready)
    act(finance, "batch.release", Month.of(month), count=number, total=total)
    yield 2
    for batch in Batch.objects.filter(state=BatchState.RELEASED).order_by("pk"):
        act(finance, "batch.disburse", batch, reference=f"Transfer {4470 + batch.pk}")


def _resolve_adjustments() -> None:
    """Pay what families are owed for earlier months, and write off what they were overpaid."""
    for adjustment in Adjustment.objects.filter(stage=AdjustmentStage.OPEN).order_by("pk"):
        answers = {"resolution": Resolution.TOP_UP, "note": "The new rate began in a paid month."}
        if adjustment.amount < 0:
            answers = {"resolution": Resolution.WRITE_OFF, "note": "The delay was the agency's."}
        elif adjustment.is_return:
            answers = {
                "resolution": Resolution.REISSUE,
                "payee_id": adjustment.payment.payee_id,
                "note": "The family has given the bank its new account.",
            }
        act(person("finance"), "adjustment.propose", adjustment, **answers)
        act(person("finance2"), "adjustment.approve", adjustment)
        for payment in Payment.objects.filter(resolves=adjustment):
            act(person("finance"), "payment.release", payment)
