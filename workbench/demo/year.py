"""The small demo's year. One caseworker tries the workbench first, and the others join later."""

from collections.abc import Sequence
from datetime import date, timedelta
from random import Random
from typing import Any

from django.db.models import Exists, OuterRef

from deliveries.attention.models import AnnotatedDelivery
from deliveries.codes import ChannelName, DeliveryState
from deliveries.ledger.models import Delivery
from deliveries.messages.models import Message
from deliveries.recipients.models import Tie
from deliveries.sending import transactions
from reviews.agreements.models import Agreement, Review
from reviews.casework import queries as casework
from reviews.codes import Status
from reviews.payments.codes import PaymentState
from reviews.payments.models import Payment
from workbench.authority.clock import add_months
from workbench.demo import cutover, routine, waiting
from workbench.demo.acting import act, import_rows, person
from workbench.demo.calendar import Calendar, Story, today
from workbench.demo.caseload import Caseload
from workbench.demo.sending import Mail
from workbench.imports.importer import Options

DAYS = 365
FIRST = "caseworker"
OTHERS_JOINED = 66  # Days ago.


def first_day() -> date:
    """Return the Tuesday, about a year ago, on which the agency's story begins."""
    day = today() - timedelta(days=DAYS)
    return day + timedelta(days=(1 - day.weekday()) % 7)


def play(caseload: Caseload, mail: Mail) -> None:
    """Play the year up to yesterday, and this morning's mail."""
    now, first, random = today(), first_day(), caseload.random
    later = now - timedelta(days=OTHERS_JOINED)
    rows = list(caseload.agreements(lambda caseworker: first if caseworker == FIRST else later))
    last_month = add_months(now.replace(day=1), -1)
    calendar = Calendar(random)
    # The accounts are made on the first morning, so work begins the day after.
    for story in (
        _join([row for row in rows if row["caseworker"] == FIRST], first),
        routine.reviews(calendar, until=now - timedelta(days=38)),
        routine.months(last_paid=add_months(last_month, -1)),
    ):
        calendar.add(story, first + timedelta(days=1))
    for days_ago, story in [
        (330, _new_family()),
        (250, _notice_in_doubt(mail, random)),
        (215, _closed_account()),
        (180, _mistyped_raise(random)),
        (150, _wrong_case(random)),
        (92, cutover.move_the_database()),
        (OTHERS_JOINED, _join([row for row in rows if row["caseworker"] != FIRST], last_month)),
        (50, _another_stay(random)),
        (40, _lost_letter()),
        *((20, story) for story in waiting.review_queues(random)),
    ]:
        calendar.add(story, now - timedelta(days=days_ago))
    calendar.play(each_day=mail.send)

    mail.post_office.next_fault = "hang up"
    _write_to(_quiet_agreement(random))
    mail.send()
    mail.post_office.next_fault = "bounce"
    _write_to(_quiet_agreement(random))
    mail.send()
    transactions.record_bounces()


def _join(rows: Sequence[dict[str, Any]], payable_from: date) -> Story:
    # Names are drawn from short lists, so some families look like duplicates.
    import_rows(
        "agreements", rows, Options(payable_from=payable_from.replace(day=1), confirmed=True)
    )
    yield 0


def _new_family() -> Story:
    agreement = waiting.apply(number=1, child="Tess Example", caregiver="Remy Example")
    yield 6
    act(person("supervisor"), "agreement.activate", agreement, on=today())
    yield 40
    yield from _stay_in_hospital(agreement)


def _another_stay(random: Random) -> Story:
    yield from _stay_in_hospital(_quiet_agreement(random))


def _stay_in_hospital(agreement: Agreement) -> Story:
    _suspend(agreement, "The child is in the hospital for some weeks.")
    yield 24
    note = "The child came home today."
    act(person("regional"), "agreement.reinstate", agreement, on=today(), note=note)


def _notice_in_doubt(mail: Mail, random: Random) -> Story:
    mail.send()
    mail.post_office.next_fault = "hang up"
    _write_to(_quiet_agreement(random))
    yield 2
    notice = AnnotatedDelivery.objects.get(state=DeliveryState.UNKNOWN)
    evidence = "I called the caregiver, who read the email to me."
    act(person("supervisor"), "delivery.find", notice, arrived="yes", evidence=evidence)


def _closed_account() -> Story:
    """Have the bank return a payment, which finance then pays again with the next month's."""
    payment = Payment.objects.filter(state=PaymentState.DISBURSED, resolves=None).latest("pk")
    act(person("finance"), "payment.return", payment, reason=waiting.ACCOUNT_CLOSED)
    yield 0


def _mistyped_raise(random: Random) -> Story:
    agreement, day = _quiet_agreement(random), today()
    amount, note = agreement.monthly_amount + 25, "The child has moved into the next age band."
    terms = {"monthly_amount": amount + 225, "on": day, "note": note}
    act(person("supervisor"), "agreement.amend", agreement, **terms)
    yield 1
    terms |= {"monthly_amount": amount, "note": "The raise was typed as ten times the agreed one."}
    act(person("regional"), "agreement.correct_terms", agreement, **terms)


def _wrong_case(random: Random) -> Story:
    agreement, day = _quiet_agreement(random), today()
    _suspend(agreement, "The child is staying with an aunt.")
    yield 1
    answers = {"status": Status.ACTIVE, "on": day, "note": "The wrong case was suspended."}
    act(person("regional"), "agreement.correct_status", agreement, **answers)


def _lost_letter() -> Story:
    agreement = waiting.IN_ALDER.filter(caregiver__channel=ChannelName.LETTER).earliest("pk")
    supervisor = person("supervisor")
    _write_to(agreement)
    routine.post_letters()
    letter = AnnotatedDelivery.objects.filter(case=agreement.case).latest("pk")
    yield 8
    evidence = "The caregiver called to say that it never came. The address is right."
    act(supervisor, "delivery.find", letter, arrived="no", evidence=evidence)
    act(supervisor, "delivery.reissue", letter)
    routine.post_letters()


def _quiet_agreement(random: Random) -> Agreement:
    """Return one of the first caseworker's agreements, with no review or notice under way."""
    soon = Review.objects.filter(casework.OPEN, due_on__lt=today() + timedelta(days=45))
    unsent = Delivery.objects.exclude(state=DeliveryState.AUDITED)
    quiet = Agreement.objects.filter(
        ~Exists(soon.filter(agreement=OuterRef("pk"))),
        ~Exists(unsent.filter(case=OuterRef("pk"))),
        case__owner__username=FIRST,
        status=Status.ACTIVE,
        per_diem_from=None,
        caregiver__language="en",
    )
    return random.choice(quiet.order_by("pk"))


def _suspend(agreement: Agreement, note: str) -> None:
    answers = {"reason": "temporarily_absent", "on": today(), "note": note}
    act(person("supervisor"), "agreement.suspend", agreement, **answers)


def _write_to(agreement: Agreement) -> None:
    tie, case = Tie.objects.get(case=agreement.case), agreement.case
    body = "We would like to visit you this month. Please call us to choose a day."
    act(case.owner, "message.write", tie, subject_line="Your home visit", body=body)
    act(person("supervisor"), "message.approve_and_send", Message.objects.latest("pk"))
