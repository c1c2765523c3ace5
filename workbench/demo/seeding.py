"""Fills a new demo: the imports, then some weeks of casework."""

from datetime import timedelta
from decimal import Decimal
from random import Random
from typing import Any

from django.contrib.auth.hashers import make_password
from django.core.files.uploadedfile import SimpleUploadedFile

from deliveries.codes import ChannelName
from reviews.agreements.models import Review
from reviews.casework import queries
from reviews.codes import ReviewKind, ReviewOutcome, Status
from reviews.reminders import tasks as reminders
from reviews.sweep import tasks as sweep
from workbench.authority.access import AccessContext
from workbench.authority.actors import HOST
from workbench.authority.clock import add_months
from workbench.authority.models import Person
from workbench.demo import (
    attention,
    cutover,
    legacy_commands,
    lifecycle,
    messages,
    overrides,
    payments,
)
from workbench.demo.acting import act, import_rows, install_live
from workbench.demo.caseload import CAST, SIZES, Caseload, Size
from workbench.imports.importer import Options
from workbench.imports.loading import Progress
from workbench.people import invitations
from workbench.seals import sealing

# For each county with casework: who approves, and how many are approved, returned and waiting.
CASEWORK = {
    "ALDER": ("supervisor2", 9, 2, 16),
    "BIRCH": ("outsider", 3, 1, 5),
    "CEDAR": ("cedar.lead", 2, 0, 3),
}

FINDINGS: list[dict[str, Any]] = [
    {"outcome": ReviewOutcome.CONTINUED, "note": "Home visit made. School enrolment is confirmed."},
    {"outcome": ReviewOutcome.CHANGED, "note": "The child has moved into the next age band."},
    {
        "outcome": ReviewOutcome.CONTINUED,
        "note": "The annual statement is signed. Nothing has changed.",
    },
    {
        "outcome": ReviewOutcome.SUSPENDED,
        "reason": "temporarily_absent",
        "note": "The child is in residential care until the spring.",
    },
    {
        "outcome": ReviewOutcome.CONTINUED,
        "note": "Met the caregiver and the child. All is in order.",
    },
    {"outcome": ReviewOutcome.CHANGED, "note": "An assessment supports the higher rate of care."},
    {
        "outcome": ReviewOutcome.TERMINATED,
        "reason": "adoption",
        "note": "The adoption is final. The court order is on file.",
    },
]


def seed(size: Size, *, password: str, progress: Progress = lambda done, total: None) -> None:
    import_caseload(size, seed=1, progress=progress)
    add_casework(size, seed=1, password=password)


def import_caseload(size: Size, *, seed: int, progress: Progress) -> None:
    today = AccessContext.of(HOST).today
    caseload = Caseload(size, today=today, seed=seed)
    # Names are drawn from short lists, so some families look like duplicates.
    options = Options(payable_from=add_months(today.replace(day=1), -2), confirmed=True)
    import_rows("offices", caseload.offices(), options)
    import_rows("staff", caseload.staff(), options)
    progress(0, size.agreements)
    import_rows("agreements", caseload.agreements(), options, progress)


def add_casework(size: Size, *, seed: int, password: str) -> None:
    """Give the demo's people their password, and have them do some weeks' work."""
    hashed = make_password(password)
    for username, *_ in CAST:
        invitations.accept(invitations.invite(username), hashed_password=hashed)
    for medium in (ChannelName.EMAIL, ChannelName.LETTER):
        install_live(medium)
    for county, (approver, *counts) in CASEWORK.items():
        _casework(county, Person.objects.get(username=approver), Random(seed), *counts)
    for part in (attention, lifecycle, messages):
        part.seed()
    reminders.tick()
    sweep.tick()
    # Payments come late, to work out the months that the others' changes have queued.
    payments.seed()
    if size == SIZES["small"]:
        overrides.seed()
    legacy_commands.seed()
    cutover.seed()
    sealing.seal(HOST)


def _casework(
    county: str, approver: Person, random: Random, approved: int, returned: int, waiting: int
) -> None:
    today = AccessContext.of(HOST).today
    renewals = Review.objects.filter(
        queries.OPEN,
        kind=ReviewKind.RENEWAL,
        agreement__status=Status.ACTIVE,
        agreement__case__office__code=county,
        agreement__caregiver__consent=True,
        due_on__gt=today - timedelta(days=32),
    )
    # The latest to fall overdue are left for other parts, so the queue opens on a plain approval.
    renewals = renewals.exclude(
        due_on__range=(today - timedelta(days=8), today - timedelta(days=1))
    )
    chosen = list(renewals.order_by("due_on", "pk")[: approved + returned + waiting])
    random.shuffle(chosen)
    for index, review in enumerate(chosen):
        agreement, answers = review.agreement, dict(FINDINGS[index % len(FINDINGS)])
        if answers["outcome"] == ReviewOutcome.CHANGED:
            answers["monthly_amount"] = agreement.monthly_amount + Decimal("42.50")
        notes = f"Synthetic visit notes for {agreement}.\n\n{answers['note']}\n"
        act(
            agreement.case.owner,
            "review.submit",
            review,
            completed_on=today - timedelta(days=random.randint(0, 12)),
            evidence_reference=f"Case file {agreement}/{today.year}",
            files=[SimpleUploadedFile("visit-notes.txt", notes.encode())],
            **answers,
        )
        if index < approved:
            act(approver, "review.approve", review)
        elif index < approved + returned:
            act(approver, "review.return", review, reason="Please attach the signed statement.")
