"""Letters to print, one that missed the post, and one that came back."""

from deliveries.attention.models import AnnotatedDelivery
from deliveries.codes import ChannelName
from deliveries.letters.models import LetterBatch
from reviews.agreements.models import Review
from reviews.casework import queries
from reviews.codes import ReviewKind, ReviewOutcome, Status
from workbench.authority.access import AccessContext
from workbench.authority.actors import HOST
from workbench.authority.models import Office, Person
from workbench.demo.acting import act


def seed() -> None:
    office = Office.objects.get(code="ALDER")
    supervisor = Person.objects.get(username="supervisor2")
    by_letter = Review.objects.filter(
        queries.OPEN,
        ~queries.SUBMITTED,
        kind=ReviewKind.RENEWAL,
        agreement__status=Status.ACTIVE,
        agreement__case__office=office,
        agreement__case__restricted=False,
        agreement__caregiver__channel=ChannelName.LETTER,
    )
    reviews = list(by_letter.order_by("due_on", "pk")[:4])
    # The smallest demo may have few such families, and a letter to print comes first.
    to_print, earlier = reviews[::2], reviews[1::2]
    for review, settle in zip(earlier, (_miss_the_post, _come_back), strict=False):
        _renew([review], supervisor)
        act(supervisor, "letters.batch", office)
        settle(LetterBatch.objects.latest("pk"), supervisor)
    _renew(to_print, supervisor)


def _renew(reviews: list[Review], approver: Person) -> None:
    today = AccessContext.of(HOST).today
    for review in reviews:
        caseworker = review.agreement.case.owner
        act(
            caseworker, "review.submit", review, outcome=ReviewOutcome.CONTINUED, completed_on=today
        )
        act(approver, "review.approve", review)


def _miss_the_post(batch: LetterBatch, supervisor: Person) -> None:
    act(supervisor, "letters.not_posted", batch, reason="The printer ran out of toner.")


def _come_back(batch: LetterBatch, supervisor: Person) -> None:
    act(supervisor, "letters.posted", batch)
    letter = AnnotatedDelivery.objects.filter(sheet__batch=batch).latest("pk")
    evidence = "The letter came back, marked “no longer at this address”."
    act(supervisor, "delivery.find", letter, arrived="no", evidence=evidence)
