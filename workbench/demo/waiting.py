"""The work that is left for each role to try, in a demo of any size."""

import json
from datetime import timedelta
from decimal import Decimal
from itertools import cycle
from pathlib import Path
from random import Random
from tempfile import NamedTemporaryFile

from deliveries.codes import ChannelName
from deliveries.legacy_commands.importing import import_commands
from deliveries.messages.models import Message
from deliveries.recipients.models import Tie
from reviews.agreements.models import Agreement
from reviews.codes import REVIEW_OVERDUE, ReviewKind, ReviewOutcome, Status
from reviews.payments import jobs
from reviews.payments.codes import PaymentState
from reviews.payments.models import Payment
from workbench.authority.clock import add_months
from workbench.authority.models import Office
from workbench.demo import routine
from workbench.demo.acting import act, person
from workbench.demo.calendar import Story, today

# For each county: how many of its latest findings are approved, returned and waiting.
QUEUES = {"ALDER": (1, 2, 12), "BIRCH": (1, 1, 2), "CEDAR": (0, 0, 2)}
AWAY = {
    "outcome": ReviewOutcome.SUSPENDED,
    "reason": "temporarily_absent",
    "note": "The child is in residential care for three months.",
}
FINDINGS = [*routine.UNCHANGED, *routine.RAISES, AWAY, routine.ADOPTED]
# A subject, its text, and what a supervisor then does with it.
MESSAGES = [
    (
        "We have your signed statement",
        "Thank you for sending the annual statement. We need nothing more from you for now.",
        ["approve_and_send"],
    ),
    (
        "Our new hours",
        "Our office is now open until 7 p.m. on Thursdays. You do not need an appointment.",
        ["approve", "activate"],
    ),
    (
        "Your home visit",
        "We would like to visit next Tuesday at 10 a.m.\n\nIf that does not work, please call.",
        ["hold"],
    ),
    (
        "Proof of school enrollment",
        "Please send us this year's letter from the school.\n\nA photo of it is enough.",
        [],
    ),
    (
        "Help with the renewal form",
        "We can fill out the renewal form together, by phone or at our office.",
        [],
    ),
]
ACCOUNT_CLOSED = "The bank says that the account is closed."
RENEWALS = routine.TO_DO.filter(kind=ReviewKind.RENEWAL, agreement__case__restricted=False)
IN_ALDER = Agreement.objects.filter(
    case__office__code="ALDER", case__restricted=False, status=Status.ACTIVE
)


def review_queues(random: Random) -> list[Story]:
    return [_review_queue(county, random, *counts) for county, counts in QUEUES.items()]


def _review_queue(county: str, random: Random, approved: int, returned: int, waiting: int) -> Story:
    """Submit a county's findings over two weeks or so, and decide on only the first few."""
    office, total = Office.objects.get(code=county), approved + returned + waiting
    renewals = RENEWALS.filter(
        agreement__case__office=office,
        agreement__caregiver__consent=True,
        agreement__caregiver__language="en",  # So that a visitor can read the notice to approve.
        due_on__gt=today() - timedelta(days=12),
    )
    for index, findings in zip(range(total), cycle(FINDINGS)):
        soonest = list(renewals.order_by("due_on", "pk")[: total - index + 5])
        review = random.choice(soonest)
        if index < approved + returned:
            # The county's first caseworker is the one whom a visitor signs in as.
            review = min(soonest, key=lambda each: each.agreement.case.owner_id)
        routine.submit(review, findings)
        if index < approved:
            act(routine.approver(office), "review.approve", review, date_checked="on")
        elif index < approved + returned:
            act(routine.approver(office), "review.return", review, reason=routine.RETURN_REASON)
        yield index % 2 * 2


def apply(*, number: int, child: str, caregiver: str) -> Agreement:
    """Enter an application in Alder County."""
    caseworker, reference = person("caseworker"), f"NEW-{number:04}"
    act(
        caseworker,
        "agreement.create",
        Office.objects.get(code="ALDER"),
        reference=reference,
        child=child,
        programme="guardianship",
        monthly_amount=640,
        start_date=today(),
        owner=caseworker.pk,
        name=caregiver,
        payee_id=f"P-{reference}",
        address=f"caregiver{number}@example.org",
        consent="on",
    )
    return Agreement.objects.get(case__reference=reference)


def for_supervisors() -> None:
    """Leave an application, two suspensions that can soon be lifted, and a restricted case."""
    supervisor = person("supervisor")
    overdue = RENEWALS.filter(agreement__in=IN_ALDER, due_on__lt=today())
    for is_approved, review in enumerate(overdue.order_by("-due_on", "pk")[:2]):
        act(supervisor, "agreement.suspend", review.agreement, reason=REVIEW_OVERDUE, on=today())
        routine.submit(review, routine.UNCHANGED[1])
        if is_approved:
            act(person("regional"), "review.approve", review)
    note = "The caregiver is related to a staff member."
    act(supervisor, "agreement.restrict", IN_ALDER.latest("pk"), note=note)
    apply(number=2, child="Theo Placeholder", caregiver="Gale Placeholder")


def letters() -> None:
    """Leave a letter that was not mailed, and one to print."""
    office = Office.objects.get(code="ALDER")
    by_letter = RENEWALS.filter(
        agreement__in=IN_ALDER, agreement__caregiver__channel=ChannelName.LETTER
    )
    for index, review in enumerate(by_letter.order_by("due_on", "pk")[:2]):
        if index and (batch := routine.print_letters(office)):
            reason = "The printer ran out of toner."
            act(person("supervisor"), "letters.not_posted", batch, reason=reason)
        routine.submit(review, routine.UNCHANGED[1])
        act(routine.approver(office), "review.approve", review)


def messages() -> None:
    """Leave staff messages in each state, a standing note, and a recipient on a safety hold."""
    supervisor, why = person("supervisor2"), "The day is not yet confirmed."
    reachable = Tie.objects.filter(
        case__in=IN_ALDER.values("pk"),
        case__owner__is_active=True,
        recipient__consent=True,
        recipient__bounced=False,
        recipient__language="en",
    )
    *ties, at_risk = reachable.order_by("-pk")[: len(MESSAGES) + 1]
    for tie, (subject, body, steps) in zip(ties, MESSAGES, strict=False):
        act(tie.case.owner, "message.write", tie, subject_line=subject, body=body)
        message = Message.objects.latest("pk")
        for step in steps:
            act(supervisor, f"message.{step}", message, starts_on=today(), reason=why)
    reason = "Someone else may be reading their mail. Call instead."
    act(supervisor, "recipient.place_hold", at_risk.recipient, reason=reason)


def new_hire() -> None:
    """Leave a new caseworker for an administrator to invite."""
    details = {"name": "New Birch Caseworker", "username": "new.hire", "email": "new@example.org"}
    office = Office.objects.get(code="BIRCH")
    act(person("admin2"), "person.add", role="caseworker", office=office.pk, **details)


def adjustments() -> None:
    """Leave a returned payment and an underpayment, in the last month that was paid."""
    month = add_months(today().replace(day=1), -2)
    returned, underpaid = Payment.objects.filter(
        month=month,
        agreement__in=IN_ALDER.filter(terms_since__lt=month, status_since__lt=month),
        state=PaymentState.DISBURSED,
    ).order_by("-pk")[:2]
    act(person("finance"), "payment.return", returned, reason=ACCOUNT_CLOSED)
    act(
        person("supervisor"),
        "agreement.amend",
        underpaid.agreement,
        monthly_amount=underpaid.agreement.monthly_amount + Decimal("85.00"),
        on=month.replace(day=15),
        note="The higher rate of care was agreed late, and is backdated.",
    )
    jobs.catch_up()


def payments_from_the_old_system() -> None:
    """Leave two that need checking. One of them blocks a payment for last month."""
    month = add_months(today().replace(day=1), -1)
    agreement = IN_ALDER.filter(terms_since__lt=month).earliest("pk")
    with NamedTemporaryFile("w") as file:
        for number, name in enumerate((agreement.case.reference, "CLOSED-0417"), start=90_417):
            reference = f"{name}/{month:%Y-%m}"
            record = {
                "direction": "sent",
                "key": f"run-{number}",
                "caller": "nightly-payments",
                "reference": reference,
                "body": {"reference": reference, "amount": str(agreement.monthly_amount)},
                "actor": "scheduler",
                "time": f"{month:%Y-%m}-28T22:10:00Z",
                "record_version": "1",
            }
            print(json.dumps(record), file=file, flush=True)
        import_commands(Path(file.name))
