from datetime import timedelta

import pytest
import time_machine
from django.db import DatabaseError, connection
from django.test.utils import CaptureQueriesContext
from django.utils import timezone

from deliveries.ledger import send_checks
from deliveries.ledger.models import Delivery, LateReply
from deliveries.messages import queries
from deliveries.messages.models import Message, Revision
from tests.support import cast, make, messages, stuck
from tests.support.desk import Desk, action_url, records_in, text, token_in
from tests.support.messages import BODY, SUBJECT
from workbench.authority.access import AccessContext
from workbench.authority.actors import HOST, Actor
from workbench.journal.models import Entry

pytestmark = pytest.mark.usefixtures("agency")

EDIT = {"subject_line": SUBJECT, "body": "We will come on Friday."}


def state(message):
    return Message.objects.get(pk=message.pk).state


def rows():
    return list(Delivery.objects.filter(kind="message").order_by("pk"))


def why_not(username, code, subject):
    page = Desk(username).get(action_url(code, subject))
    assert not token_in(page)
    return text(page)


def test_each_edit_hold_and_release_appends_a_revision_that_names_its_parent():
    message, desk = messages.written(), Desk("caseworker")

    desk.do("message.edit", message, **EDIT)
    desk.do("message.hold", message, reason="The day may change.")
    page = desk.do("message.release", message, reason="It stands.")

    chain = list(message.revisions.order_by("number"))
    assert [each.get_step_display() for each in chain] == ["Written", "Edited", "Held", "Released"]
    assert [each.parent_digest for each in chain] == ["", *(each.digest for each in chain[:-1])]
    assert [each.body for each in chain] == [BODY, *[EDIT["body"]] * 3]
    assert len({each.digest for each in chain}) == 4
    assert "We will come on Tuesday." in page


def test_the_database_refuses_to_change_a_revision():
    messages.written()
    with pytest.raises(DatabaseError, match="lose history"), make.past_the_guards():
        Revision.objects.update(body="Something else")


def test_an_author_cannot_approve_even_after_someone_else_holds_and_releases_it():
    message = messages.written(by="supervisor")
    for code in ("message.hold", "message.release"):
        Desk("supervisor2").do(code, message, reason="Checking")

    for code in ("message.approve", "message.approve_and_send"):
        assert "You wrote this text" in why_not("supervisor", code, message)
    assert "is approved" in Desk("supervisor2").do("message.approve", message)


def test_an_approval_of_words_that_have_since_changed_is_refused_and_shows_the_new_ones():
    message = messages.written()
    form = Desk("supervisor").open("message.approve_and_send", message)
    assert "We will come on Tuesday." in text(form.page)
    Desk("caseworker").do("message.edit", message, **EDIT)

    response = form.send()

    assert response.status_code == 409
    assert EDIT["body"] in text(response)
    assert (state(message), rows()) == ("written", [])


def test_a_send_form_is_stale_once_the_address_has_changed():
    message = messages.approved()
    form = Desk("caseworker").open("message.send", message)
    contact = {"channel": "email", "address": "new@example.org", "consent": "on", "language": "en"}
    Desk("supervisor").do("recipient.change", message.recipient, **contact)

    response = form.send()

    assert (response.status_code, rows()) == (409, [])
    assert "new@example.org" in text(response)


def test_an_edit_voids_the_approval_but_saving_the_same_words_does_not():
    message, desk = messages.approved(), Desk("caseworker")

    same = desk.open("message.edit", message).send(subject_line=SUBJECT, body=BODY)
    assert (same.status_code, state(message)) == (422, "approved")
    desk.do("message.edit", message, **EDIT)

    assert "has not been approved" in why_not("caseworker", "message.send", message)


def test_a_held_message_stays_held_through_an_edit_and_cannot_be_approved():
    message = messages.held()

    assert "The day may change." in Desk("caseworker").do("message.edit", message, **EDIT)

    assert "It must be released first" in why_not("supervisor", "message.approve", message)


def test_a_caseworker_cannot_release_a_supervisors_hold():
    message = messages.held(by="supervisor")

    assert "Only Supervisor or a supervisor" in why_not("caseworker", "message.release", message)
    assert "is released" in Desk("supervisor2").do("message.release", message, reason="Go on.")


def test_a_safety_hold_is_lifted_only_on_the_recipient():
    agreement, desk = make.agreement(), Desk("supervisor")
    held, written, approved = (
        step(agreement) for step in (messages.held, messages.written, messages.approved)
    )
    steps = {"message.release": held, "message.approve": written, "message.send": approved}
    desk.do("recipient.place_hold", agreement.caregiver, reason="Contact is unsafe.")

    for code, message in steps.items():
        assert "is on a safety hold" in why_not("supervisor", code, message)

    desk.do("recipient.clear_hold", agreement.caregiver, reason="It is safe again.")
    for code, message in steps.items():
        desk.do(code, message, reason="Go on.")


def test_the_server_supplies_all_that_is_sent():
    message = messages.approved()
    offered = {"address": "x@example.org", "body": "Other", "digest": "0", "business_day": "2020"}

    Desk("caseworker").do("message.send", message, **offered)

    (row,) = rows()
    assert (row.address, row.subject, row.body) == (message.recipient.address, SUBJECT, BODY)
    assert (row.template_digest, row.business_day) == (message.newest.digest, make.today())


def test_a_revision_is_not_sent_again_on_a_later_day():
    message = messages.approved()
    Desk("caseworker").do("message.send", message)

    with time_machine.travel(timezone.now() + timedelta(days=40)):
        assert "was already sent" in why_not("caseworker", "message.send", message)


def test_approve_and_send_journals_each_step_under_its_own_proof_and_apart_from_the_owner():
    message = messages.written()

    Desk("supervisor").do("message.approve_and_send", message)

    entries = list(Entry.objects.filter(subject_type="message").order_by("pk"))[1:]
    assert [(e.action, e.facts["proof"], e.facts["name"], e.facts["owner"]) for e in entries] == [
        ("message.approve", "message.approve", "Supervisor", "Caseworker"),
        ("message.send", "message.send", "Supervisor", "Caseworker"),
    ]
    assert [row.authorized_as for row in rows()] == ["message.send"]


def test_approve_and_send_does_neither_for_someone_whom_the_policy_lets_only_approve():
    floors = '"message.send" = { caseworker = "county", supervisor = "%s" }'
    make.change_policy((floors % "county", floors % "regional"))
    message = messages.written()

    refused = Desk("supervisor").open("message.approve_and_send", message).send()

    assert (refused.status_code, state(message), rows()) == (403, "written", [])
    Desk("regional").do("message.approve_and_send", message)


@pytest.mark.parametrize("code", ["message.edit", "message.hold"])
def test_a_new_revision_stops_the_waiting_copy_and_no_claim_would_take_it(code):
    message = messages.after(messages.written(), "message.approve_and_send")
    assert send_checks.obstacles(rows(), AccessContext.of(HOST)) == {}

    page = Desk("caseworker").do(code, message, reason="Wait.", **EDIT)

    assert "Not sent: its approval was withdrawn." in page
    assert send_checks.obstacles(rows(), AccessContext.of(HOST)) == {rows()[0].pk: "withdrawn"}


def test_words_that_were_stopped_can_be_approved_and_sent_again():
    message = messages.after(messages.written(), "message.approve_and_send")

    for code in ("message.hold", "message.release", "message.approve_and_send"):
        Desk("supervisor").do(code, message, reason="Checking")

    assert [row.state for row in rows()] == ["cancelled", "prepared"]
    assert list(send_checks.obstacles(rows(), AccessContext.of(HOST))) == [rows()[0].pk]


def test_without_consent_the_approver_is_shown_that_it_goes_by_letter():
    message = messages.written(make.agreement(consent="no", postal_address="1 Example Road"))
    form = Desk("supervisor").open("message.approve_and_send", message)

    form.send()

    assert f"Letter to {message.recipient}, 1 Example Road" in text(form.page)
    assert [row.channel for row in rows()] == ["letter"]


def test_text_too_long_for_telegram_is_refused_when_typed_and_kept():
    tie = messages.tie(make.agreement(channel="telegram", address="12345"))
    form = Desk("caseworker").open("message.write", tie)
    longest = "😀" * 2045 + "\r\na"  # With "Hi" and a blank line, 4,096 units.

    refused = form.send(subject_line="Hi", body=longest + "b")

    assert refused.status_code == 422
    assert "1 character too long for Telegram" in text(refused)
    assert "😀" * 2045 in refused.text
    assert form.send(subject_line="Hi", body=longest).status_code == 302


def test_a_long_email_cannot_be_sent_once_its_recipient_has_moved_to_telegram():
    message = messages.approved(body="a" * 5000)
    contact = {"channel": "telegram", "address": "12345", "consent": "on", "language": "en"}
    Desk("caseworker").do("recipient.change", message.recipient, **contact)

    assert "too long for Telegram" in why_not("caseworker", "message.send", message)


def test_a_subject_is_one_line_markup_is_text_and_nothing_invisible_is_taken():
    desk = Desk("caseworker")
    form = desk.open("message.write", messages.tie())
    assert "invisible character" in text(form.send(subject_line="Hi", body="Pay \u202e001"))

    page = desk.get(form.send(subject_line="Hi\r\nBcc: x", body="<script>%s</script>").url)

    assert Revision.objects.get().subject == "Hi Bcc: x"
    assert "&lt;script&gt;%s&lt;/script&gt;" in page.text


def test_a_supervisors_queue_holds_only_what_they_can_approve():
    waiting = messages.written()
    messages.written(by="supervisor")
    messages.written(make.agreement(office="BIRCH"), by="birch.worker")
    messages.held()
    messages.approved()
    make.restrict(messages.written().case.agreement, to=["supervisor2"])
    access = AccessContext.of(Actor.of(cast.person("supervisor")))

    assert records_in(Desk("supervisor").get("/messages/?tab=approval")) == [waiting.pk]
    with CaptureQueriesContext(connection) as made:
        assert Message.visible_to(access).filter(queries.awaiting(access)).count() == 1
    assert len(made) == 1


def lost_then_held_and_approved_again(desk):
    message = messages.after(messages.approved(), "message.send")
    first = stuck.delivered(Delivery.objects.get())
    desk.do("delivery.find", first, arrived="no", evidence="It bounced.")
    desk.do("message.hold", message, reason="Until we have their new address.")
    desk.do("message.release", message, reason="We have it.")
    desk.do("message.approve", message)
    return message, first


def test_words_that_never_arrived_can_be_sent_after_a_hold_as_a_reissue():
    desk = Desk("supervisor")
    message, first = lost_then_held_and_approved_again(desk)

    desk.do("message.send", message)

    assert Delivery.objects.get(predecessor=first).state == "prepared"
    assert stuck.listed(desk) == []
    desk.do("delivery.find", first, arrived="yes", evidence="They read it out.")
    assert Delivery.objects.get(predecessor=first).obstacle == "arrived"


def test_words_with_a_late_receipt_are_not_sent_after_a_hold_whatever_was_found():
    desk = Desk("supervisor")
    message, first = lost_then_held_and_approved_again(desk)
    with make.past_the_guards():
        LateReply.objects.create(pk=first.pk, state="delivered", received_at=first.moved_at)

    assert "already sent" in desk.read(action_url("message.send", message))
