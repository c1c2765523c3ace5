import re
from datetime import timedelta

import pytest
import time_machine
from django.db import connection
from django.test.utils import CaptureQueriesContext
from django.urls import reverse
from django.utils import timezone

from deliveries.ledger import queries
from deliveries.letters import actions
from deliveries.letters.models import LetterBatch, Sheet
from deliveries.sending import transactions
from tests.support import make, stuck
from tests.support.desk import Desk, action_url, text, token_in
from tests.support.races import at_once

pytestmark = pytest.mark.usefixtures("agency")


@pytest.fixture
def desk(agency):
    return Desk("caseworker")


def sheets(desk, batch):
    page = desk.get(reverse("letter_sheets", args=[batch.pk]))
    return re.findall(r"<article.*?</article>", page.text, re.DOTALL)


def states(*rows):
    return [stuck.row(row).state for row in rows]


def test_a_letter_counts_as_sent_only_once_someone_says_that_it_was_posted(desk):
    make.live("letter")
    first, second, email = stuck.letter(), stuck.letter(), make.notice()
    assert "2 letters" in desk.read("/deliveries/letters/")

    desk.do("letters.batch", first.case.office)
    batch = LetterBatch.objects.get()
    transactions.expire_leases()
    assert states(first, second, email) == ["sending", "sending", "prepared"]
    assert len(sheets(desk, batch)) == 2
    assert queries.in_flight() == 0

    assert "2 letters were mailed" in desk.do("letters.posted", batch)
    transactions.audit()
    assert states(first, second) == ["audited", "audited"]
    page = desk.read(first)
    assert all(each in page for each in ("Confirmed as posted.", str(batch), "Caseworker"))
    assert sheets(desk, batch) == []


def test_a_letter_prints_the_same_whatever_is_renamed_afterwards(desk):
    row = stuck.letter(recipient="A <b>Name</b>", postal_address="1 Old Road\nOld Town")
    batch = stuck.batch(row)
    (printed,) = sheets(desk, batch)

    stuck.change_recipient(row, name="Another")
    make.change_policy(("Your subsidy office", "Renamed Agency"))
    with time_machine.travel(timezone.now() + timedelta(days=2)):
        assert sheets(Desk("supervisor"), batch) == [printed]
    assert "A &lt;b&gt;Name&lt;/b&gt;\n1 Old Road\nOld Town" in printed


def test_in_rehearsal_only_letters_to_test_recipients_are_printed(desk):
    real, family = stuck.letter(), make.agreement(consent="no")
    assert not token_in(desk.get(action_url("letters.batch", real.case.office)))
    with make.past_the_guards():
        type(family.caregiver).objects.filter(pk=family.caregiver_id).update(is_test=True)
    test = make.notice(family)

    desk.do("letters.batch", real.case.office)

    assert states(real, test) == ["prepared", "sending"]
    assert "1 letter to a real recipient waits" in desk.read("/deliveries/letters/")


def test_a_batch_holds_only_what_the_person_may_see(desk):
    open_, hidden, elsewhere = stuck.letter(), stuck.letter(), stuck.letter(office="BIRCH")
    make.restrict(hidden.case.agreement, to=["supervisor"])

    stuck.batch(open_)

    assert states(open_, hidden, elsewhere) == ["sending", "prepared", "prepared"]


def test_a_letter_that_is_restricted_after_printing_is_left_to_those_let_in(desk):
    open_, hidden = stuck.letter(), stuck.letter()
    batch = stuck.batch(open_)
    make.restrict(hidden.case.agreement, to=["supervisor"])

    assert len(sheets(desk, batch)) == 1
    assert hidden.case.reference not in desk.read(action_url("letters.posted", batch))
    desk.do("letters.posted", batch)
    assert states(open_, hidden) == ["delivered", "sending"]

    Desk("supervisor").do("letters.posted", batch)
    assert states(hidden) == ["delivered"]


def test_two_people_who_print_at_once_never_get_the_same_letter(desk):
    make.live("letter")
    rows = [stuck.letter() for _ in range(3)]
    forms = [d.open("letters.batch", rows[0].case.office) for d in (desk, Desk("caseworker2"))]

    responses = at_once(*(form.send for form in forms))

    assert sorted(response.status_code for response in responses) == [302, 409]
    assert (LetterBatch.objects.count(), Sheet.objects.count()) == (1, 3)


def test_posted_and_not_posted_at_once_have_one_winner(desk):
    batch = stuck.batch()
    posted, not_posted = desk.open("letters.posted", batch), desk.open("letters.not_posted", batch)

    responses = at_once(posted.send, lambda: not_posted.send(reason="Jammed"))

    assert sorted(response.status_code for response in responses) == [302, 409]


def test_a_full_batch_takes_the_oldest_letters(monkeypatch):
    monkeypatch.setattr(actions, "MAX_BATCH_SIZE", 2)
    rows = [stuck.letter() for _ in range(3)]
    stuck.batch(*rows)
    assert states(*rows) == ["sending", "sending", "prepared"]


def test_a_letter_that_must_no_longer_go_is_cancelled_and_not_printed(desk):
    make.live("letter")
    row = stuck.letter()
    stuck.change_recipient(row, safety_hold=True)

    assert "None of those letters" in desk.do("letters.batch", row.case.office)

    assert (stuck.row(row).obstacle, LetterBatch.objects.count()) == ("safety_hold", 0)


def test_a_safety_hold_after_printing_says_to_take_the_letter_out(desk):
    going, held = stuck.letter(), stuck.letter()
    batch = stuck.batch(going)
    assert "Take these out" not in desk.read(batch)
    stuck.change_recipient(held, safety_hold=True)

    assert f"before you mail the batch {held}: the recipient is on a safety hold" in desk.read(
        batch
    )
    desk.do("letters.posted", batch, left_out=[held.pk])

    assert states(going, held) == ["delivered", "refused"]


def test_a_harmless_change_after_printing_neither_warns_nor_hides_a_warning(desk):
    row = stuck.letter()
    batch = stuck.batch(row)
    stuck.change_recipient(row, language="ko")
    assert "Take these out" not in desk.read(batch)

    stuck.replace_caregiver(row)

    assert f"{row}: it no longer applies" in desk.read(batch)


def test_letters_that_were_not_posted_are_reissued_into_a_new_batch(desk):
    row, supervisor = stuck.letter(), Desk("supervisor")
    first = stuck.batch(row)

    desk.do("letters.not_posted", first, reason="The printer jammed.")

    assert stuck.listed(supervisor) == [row.pk]
    assert sheets(desk, first) == []
    supervisor.do("delivery.reissue", row)
    assert len(sheets(desk, stuck.batch(row))) == 1


def test_a_batch_that_nobody_confirms_needs_attention_the_next_day(desk):
    stuck.batch()
    assert stuck.listed(desk) == []
    with time_machine.travel(timezone.now() + timedelta(hours=25)):
        page = Desk("caseworker").get("/deliveries/?tab=attention")
    assert "Confirm whether it was mailed" in text(page)


@pytest.mark.parametrize(
    "change", [{"safety_hold": True}, {"enabled": False}, {"postal_address": "2 New Road"}]
)
def test_a_letter_that_must_no_longer_go_cannot_be_printed_from_its_batch(desk, change):
    going, stopped = stuck.letter(), stuck.letter()
    batch = stuck.batch(going)
    assert len(sheets(desk, batch)) == 2

    stuck.change_recipient(stopped, **change)

    (sheet,) = sheets(desk, batch)
    assert going.case.reference in sheet


def test_a_letter_to_take_out_counts_as_posted_only_if_someone_says_so_of_it(desk):
    row = stuck.letter()
    form = desk.open("letters.posted", stuck.batch(row))
    stuck.change_recipient(row, safety_hold=True)

    unsaid = form.send()

    assert unsaid.status_code == 422
    assert f"Say what happened to {row}" in text(unsaid)
    assert states(row) == ["sending"]
    assert form.send(had_gone="on").status_code == 302
    assert states(row) == ["delivered"]


def test_whoever_places_a_safety_hold_is_told_that_a_printed_letter_can_still_be_caught(desk):
    row = stuck.letter()
    stuck.batch(row)

    told = desk.do("recipient.place_hold", row.recipient, reason="A risk at home.")

    assert "take it out of the mail" in told
    assert "could not be stopped" not in told


def test_the_letters_page_reads_no_more_for_more_offices(django_assert_num_queries):
    make.live("letter")
    stuck.letter()
    desk = Desk("auditor")
    desk.read("/deliveries/letters/")
    regional = Desk("regional")
    regional.read("/deliveries/letters/")
    with CaptureQueriesContext(connection) as for_one:
        regional.read("/deliveries/letters/")
    stuck.letter(office="BIRCH")

    with django_assert_num_queries(len(for_one)):
        assert regional.read("/deliveries/letters/").count("Print letters") == 2
    assert "Print letters" not in desk.read("/deliveries/letters/")
