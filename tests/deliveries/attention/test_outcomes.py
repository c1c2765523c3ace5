"""Every page shows the latest that is known of a delivery, and of the message that it carries."""

import re
from datetime import timedelta

import pytest
import time_machine
from django.urls import reverse
from django.utils import timezone

from deliveries.ledger import queries
from deliveries.ledger.models import Delivery, LateReply
from tests.support import make, messages, stuck
from tests.support.desk import Desk, action_url

pytestmark = pytest.mark.usefixtures("agency")


def find(row, arrived):
    Desk("supervisor").do("delivery.find", row, arrived=arrived, evidence="They told us.")


def badges(page):
    return set(re.findall(r'<span class="badge \w+">([^<]+)', page.text))


def test_no_page_says_sent_or_issued_after_a_finding_that_a_letter_did_not_arrive():
    agreement, desk = make.agreement(consent="no"), Desk("supervisor")
    message = messages.after(messages.approved(agreement), "message.send")
    row = Delivery.objects.get()
    desk.do("letters.posted", batch := stuck.batch(row))
    assert "It was mailed." in desk.read(message)

    find(row, "no")

    lists = ["/messages/", "/deliveries/", "/deliveries/?tab=attention", "/search/?q=Caregiver"]
    for page in [row, message, agreement, agreement.caregiver, *lists]:
        shown = badges(desk.get(page))
        assert "Did not arrive" in shown, page
        assert not shown & {"Sent", "Queued for sending"}, page
    forms = [action_url(code, row) for code in ("delivery.reissue", "delivery.close")]
    for page in [row, message, agreement, batch, *forms]:
        assert "Staff recorded that it did not arrive." in desk.read(page), page
        assert "It was mailed." not in desk.read(page), page
    assert "already sent" not in desk.read(message)

    desk.do("delivery.reissue", row)
    assert "Waiting to send" in badges(desk.get("/messages/"))


def test_a_list_and_a_record_agree_on_the_outcome():
    lost, found, late = stuck.delivered(), stuck.unknown(), stuck.unknown()
    stuck.unknown(), stuck.refused()
    find(lost, "no")
    find(found, "yes")
    with make.past_the_guards():
        LateReply.objects.create(
            delivery_id=late.pk, state="delivered", reply="250", received_at=timezone.now()
        )

    rows = queries.with_outcome(Delivery.objects.all()).order_by("pk")

    expected = ["lost", "arrived", "delivered", "unknown", "refused"]
    assert [row.outcome for row in rows] == [row.outcome_now for row in rows] == expected


def test_printing_a_letter_does_not_start_its_wait_again():
    row = stuck.letter()
    with time_machine.travel(timezone.now() + timedelta(days=3, hours=1)):
        stuck.batch(row)
        page = Desk("caseworker").read("/deliveries/?tab=attention")
    assert "(3 days)Confirm whether it was mailed" in page


def test_a_letters_footer_does_not_look_like_a_page_number():
    batch = stuck.batch(row := stuck.letter())
    page = Desk("caseworker").read(reverse("letter_sheets", args=[batch.pk]))
    assert f"For office use: batch {batch.pk}, item {row.pk}" in page


def test_the_state_filter_finds_each_notice_under_the_badge_that_it_shows():
    stuck.delivered(), stuck.unknown(), stuck.refused()
    find(stuck.delivered(), "bounced")
    find(stuck.unknown(), "yes")
    expected = {
        "audited": "Sent",
        "unknown": "May have been sent",
        "refused": "Not sent",
        "lost": "Did not arrive",
        "arrived": "Arrived",
    }
    for state, badge in expected.items():
        table = Desk("supervisor").get(f"/deliveries/?state={state}").text.partition("<tbody")[2]
        assert re.findall(r'<span class="badge \w+">([^<]+)', table) == [badge]
