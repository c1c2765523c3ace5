from datetime import timedelta

import pytest
import time_machine
from django.urls import reverse
from django.utils import timezone

from deliveries.codes import NOTE_SEPARATOR
from deliveries.ledger.models import Delivery
from deliveries.recipients.models import Recipient
from reviews.reminders.tasks import tick
from tests.support import lifecycle, make, messages, stuck, sweep
from tests.support.desk import Desk, action_url, text

pytestmark = pytest.mark.usefixtures("agency")

REMINDED_DAYS_AHEAD = 60


def due_a_reminder(in_days=0, **columns):
    return make.agreement(renewal_due=make.day(REMINDED_DAYS_AHEAD + in_days), **columns)


def carried(agreement):
    """The note on the one reminder that is waiting to go."""
    row = Delivery.objects.get(case=agreement.case, kind="renewal_reminder", state="prepared")
    assert row.recipient_epoch == row.recipient.epoch
    return row.body.partition(NOTE_SEPARATOR)[2]


def test_a_note_rides_on_scheduled_notices_and_on_no_others():
    agreement = due_a_reminder()
    messages.activated(agreement, body="We open late on Thursdays. {agency}")

    tick()

    assert carried(agreement) == "We open late on Thursdays. {agency}"
    assert "Thursdays" not in make.notice(agreement).body


def test_a_note_waits_for_its_day_and_the_last_one_stands_until_then():
    early, late = due_a_reminder(2), due_a_reminder(5)
    for agreement in (early, late):
        messages.activated(agreement, body="First")
        messages.activated(agreement, body="Second", starts_on=make.day(4))
    assert Desk("caseworker").read(early.caregiver).count("Standing note from") == 2

    for days in (3, 6):
        with time_machine.travel(timezone.now() + timedelta(days=days)):
            tick()

    assert (carried(early), carried(late)) == ("First", "Second")


def test_a_note_cannot_start_in_the_past():
    form = Desk("caseworker").open("message.activate", messages.approved())

    assert "That day has passed" in text(form.send(starts_on=make.day(-1)))
    assert form.send(starts_on=make.today()).status_code == 302


def test_activating_and_rolling_back_move_the_epoch_and_rewrite_what_waits_without_losing_it():
    agreement, desk = due_a_reminder(), Desk("caseworker")
    tick()
    first, second = (messages.approved(agreement, body=body) for body in ("First", "Second"))
    desk.do("message.send", first)
    steps = [("activate", first), ("activate", second), ("roll_back", second), ("roll_back", first)]
    seen = []

    for step, message in steps:
        desk.do(f"message.{step}", message, starts_on=make.today(), reason="A mistake")
        seen.append((carried(agreement), Recipient.objects.get().epoch))

    assert seen == [("First", 2), ("Second", 3), ("First", 4), ("", 5)]
    last = Delivery.objects.filter(successor=None).exclude(recipient=None).order_by("kind")
    assert list(last.values_list("kind", "state", "recipient_epoch")) == [
        ("message", "prepared", 5),
        ("renewal_reminder", "prepared", 5),
    ]


def test_an_edited_note_is_not_carried_until_it_is_approved_and_then_the_new_text_is():
    agreement, desk = due_a_reminder(), Desk("caseworker")
    message = messages.activated(agreement, body="Old")
    tick()

    desk.do("message.edit", message, subject_line="Hi", body="New")
    assert carried(agreement) == ""
    assert "No notice carries it until" in desk.read(agreement.caregiver)
    assert "This is a standing note" in Desk("supervisor").read(message)
    assert (
        f'action="{action_url("message.approve", message)}"' in Desk("supervisor").get(message).text
    )

    Desk("supervisor").do("message.approve", message)
    assert carried(agreement) == "New"
    assert "already the standing note" in desk.read(action_url("message.activate", message))


@pytest.mark.parametrize("is_edited", [True, False])
def test_held_words_do_not_come_back_on_release(is_edited):
    agreement, desk = due_a_reminder(), Desk("caseworker")
    message = messages.activated(agreement, body="In doubt")
    desk.do("message.hold", message, reason="In doubt")
    if is_edited:
        desk.do("message.edit", message, subject_line="Hi", body="Mended")
    desk.do("message.release", message, reason="Settled")
    tick()
    assert carried(agreement) == ""

    Desk("supervisor").do("message.approve", message)

    assert carried(agreement) == ("Mended" if is_edited else "In doubt")


@pytest.mark.parametrize("step", ["hold", "edit", "roll_back"])
def test_a_printed_letter_whose_note_no_longer_stands_is_taken_out(step):
    agreement, desk = due_a_reminder(consent="no"), Desk("supervisor")
    message = messages.activated(agreement, body="In doubt")
    tick()
    batch = stuck.batch(row := Delivery.objects.get())
    sheets = reverse("letter_sheets", args=[batch.pk])
    assert "In doubt" in desk.read(sheets)

    desk.do(f"message.{step}", message, reason="Wrong", subject_line="Hi", body="Mended")

    assert "In doubt" not in desk.read(sheets)
    assert desk.open("letters.posted", batch).send().status_code == 422
    desk.do("letters.posted", batch, left_out=[row.pk])
    desk.do("delivery.reissue", row)
    assert carried(agreement) == ""


def test_a_note_that_is_replaced_while_its_reminder_waits_does_not_go():
    agreement = due_a_reminder()
    messages.activated(agreement, body="First")
    messages.activated(agreement, body="Second", starts_on=make.day(2))
    tick()
    make.live()

    with time_machine.travel(timezone.now() + timedelta(days=3)):
        sent = sweep.send_email() + sweep.send_email()

    assert [row.body.partition(NOTE_SEPARATOR)[2] for row in sent] == ["Second"]


def test_a_note_about_a_child_who_has_left_is_not_carried_on_a_siblings_notices():
    left, stayed = messages.siblings("ALDER", "ALDER", renewal_due=make.day(REMINDED_DAYS_AHEAD))
    messages.activated(left, body="About this child")
    code = "agreement.change_caregiver"
    Desk("supervisor").do(code, left, **lifecycle.answers_to(code))

    tick()

    assert carried(stayed) == ""


def test_an_edit_cannot_make_a_note_too_long():
    form = Desk("caseworker").open("message.edit", messages.activated())
    assert "at most 1000 characters" in text(form.send(subject_line="Hi", body="a" * 1001))
    assert form.send(subject_line="Hi", body="a" * 1000).status_code == 302


def test_a_reissue_never_brings_back_a_note_that_was_rolled_back():
    agreement, desk = due_a_reminder(), Desk("supervisor")
    message = messages.activated(agreement, body="A mistake")
    tick()
    desk.do("recipient.mark_test", agreement.caregiver)
    desk.do("message.roll_back", message, reason="A mistake")

    desk.do("delivery.reissue", Delivery.objects.get(kind="renewal_reminder"))

    assert carried(agreement) == ""


@pytest.mark.parametrize(
    ("office", "is_restricted", "rides"),
    [("ALDER", False, True), ("ALDER", True, False), ("CEDAR", False, False)],
)
def test_a_note_rides_on_another_cases_notice_only_if_its_readers_could_read_the_note(
    office, is_restricted, rides
):
    own, other = messages.siblings("ALDER", office, renewal_due=make.day(REMINDED_DAYS_AHEAD))
    messages.activated(own, body="About this child")
    if is_restricted:
        make.restrict(own, to=["supervisor"])

    tick()

    assert (carried(own), carried(other)) == ("About this child", "About this child" * rides)


def test_a_long_message_can_be_sent_but_cannot_be_a_note():
    desk, message = Desk("caseworker"), messages.approved(body="a" * 1001)

    assert "at most 1000 characters" in desk.read(action_url("message.activate", message))
    desk.do("message.send", message)
    desk.do("message.activate", messages.approved(body="a" * 1000), starts_on=make.today())


@pytest.mark.parametrize("code", ["delivery.reissue", "deliveries.reissue"])
def test_a_reissue_form_shows_the_note_that_will_really_go(code):
    agreement, desk = due_a_reminder(), Desk("supervisor")
    messages.activated(agreement, body="The old note")
    tick()
    row = stuck.refused(Delivery.objects.get())
    messages.activated(agreement, body="The new note")

    form = desk.open(code, row) if code == "delivery.reissue" else desk.open(code, rows=[row])
    form.send()

    assert carried(agreement) == "The new note"
    assert "The new note" in text(form.page)
    assert "The old note" not in text(form.page)
