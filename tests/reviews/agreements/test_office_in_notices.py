"""A notice gives the office that its approver saw, unless the case has moved since."""

import pytest
from django.urls import reverse

from deliveries.ledger.models import Delivery
from reviews.reminders.tasks import tick
from tests.support import lifecycle, make, stuck
from tests.support.answers import DONE, STALE, answer
from tests.support.desk import Desk, text
from tests.support.sweep import office, send_all

pytestmark = pytest.mark.usefixtures("agency")


def set_phone(code, phone, **more):
    Desk("admin").do("office.set_contact", office(code), phone=phone, **more)


def transfer(agreement):
    Desk("regional").do(
        "agreement.transfer", agreement, **lifecycle.answers_to("agreement.transfer")
    )


@pytest.mark.parametrize("changed", ["ALDER", "R-N"])
def test_a_phone_that_changes_after_the_preview_is_shown_before_it_is_approved(changed):
    set_phone("STATE", "555-0100")
    review, desk = make.submitted(), Desk("supervisor")
    form = desk.open("review.approve", review)
    assert "Phone: 555-0100" in text(form.page)
    set_phone(changed, "555-0199")

    refused = form.send()

    assert answer(refused) == STALE
    assert "Phone: 555-0199" in text(refused)
    desk.do("review.approve", review)
    assert "Phone: 555-0199" in Delivery.objects.get().body


@pytest.mark.parametrize(
    ("code", "changed", "expected"),
    [
        ("agreement.suspend", "ALDER", STALE),
        ("agreement.suspend", "BIRCH", DONE),
        ("agreement.transfer", "BIRCH", STALE),
    ],
)
def test_only_a_phone_that_a_preview_could_show_makes_its_form_stale(code, changed, expected):
    form = Desk("regional").open(code, make.agreement())
    set_phone(changed, "555-0199")
    assert answer(form.send(**lifecycle.answers_to(code))) == expected


def test_a_waiting_notice_goes_as_it_was_approved_whatever_is_changed_or_reworded():
    set_phone("ALDER", "555-0111")
    agreement = lifecycle.in_status("suspended", "review_overdue")
    answers = {"monthly_amount": "650", "on": agreement.terms_since}
    Desk("state.lead").do("agreement.correct_terms", agreement, **answers, note="A slip")
    correction = lifecycle.notices(agreement)[-1]

    set_phone("ALDER", "555-0199")
    make.change_policy(("Stopped for now", "Paused"))

    assert send_all()[-1] == correction
    assert "555-0111" in correction.body


def test_after_a_transfer_every_waiting_notice_gives_the_new_offices_phone():
    set_phone("ALDER", "555-0111")
    set_phone("BIRCH", "555-0112")
    agreement = make.agreement(renewal_due=make.day(-25))
    tick()
    Desk("supervisor").do("agreement.amend", agreement, **lifecycle.answers_to("agreement.amend"))
    transfer(agreement)

    sent = send_all()

    assert {row.kind for row in sent} == {"suspension_warning", "amended", "transferred"}
    assert all("555-0112" in row.body and "555-0111" not in row.body for row in sent)


def test_a_letter_has_a_letterhead_and_a_reference_line_in_its_language():
    set_phone("ALDER", "555-0111", mailing_address="1 Elm Street\r\nAlder")
    letter = stuck.letter(language="es")

    sheet = Desk("caseworker").read(reverse("letter_sheets", args=[stuck.batch(letter).pk]))

    assert "Your subsidy office Alder County 1 Elm Street, Alder 555-0111" in sheet
    assert f"Número de caso: {letter.case.reference}" in sheet
