"""An application, a restricted case, and two suspensions on their way to being lifted."""

from typing import Any

from reviews.agreements.models import Agreement, Review
from reviews.casework import queries
from reviews.codes import REVIEW_OVERDUE, ReviewKind, ReviewOutcome, ReviewStage, Status
from workbench.authority.access import AccessContext
from workbench.authority.actors import HOST
from workbench.authority.models import Office, Person
from workbench.demo.acting import act


def seed() -> None:
    today, office = AccessContext.of(HOST).today, Office.objects.get(code="ALDER")
    caseworker, supervisor = (Person.objects.get(username=u) for u in ("caseworker", "supervisor"))
    act(
        caseworker,
        "agreement.create",
        office,
        reference="NEW-0001",
        child="Synthetic Applicant",
        programme="guardianship",
        monthly_amount=640,
        start_date=today,
        owner=caseworker.pk,
        name="Synthetic Guardian",
        payee_id="NEW-P-0001",
        address="new.guardian@example.org",
        consent="on",
    )
    active = Agreement.objects.filter(case__office=office, status=Status.ACTIVE)
    overdue = Review.objects.filter(
        queries.overdue(today),
        agreement__in=active,
        kind=ReviewKind.RENEWAL,
        stage=ReviewStage.TO_DO,
    )
    for is_approved, review in enumerate(overdue.order_by("-due_on", "pk")[:2]):
        agreement = review.agreement
        act(supervisor, "agreement.suspend", agreement, reason=REVIEW_OVERDUE, on=today)
        findings: dict[str, Any] = {
            "outcome": ReviewOutcome.CONTINUED,
            "note": "The statement is in.",
        }
        act(agreement.case.owner, "review.submit", review, completed_on=today, **findings)
        if is_approved:
            act(Person.objects.get(username="regional"), "review.approve", review)
    note = "The caregiver is related to a member of staff."
    act(supervisor, "agreement.restrict", active.latest("pk"), note=note)
