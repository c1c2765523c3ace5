from datetime import timedelta

import pytest
import time_machine
from django.utils import timezone

from deliveries import events
from deliveries.codes import DeliveryState
from deliveries.ledger.models import Delivery
from tests.support import make, stuck
from tests.support.desk import Desk, action_url, text, token_in
from tests.support.races import at_once
from tests.support.webhooks import Partner
from workbench.authority.actors import HOST
from workbench.authority.transaction import authority
from workbench.journal.models import Entry

pytestmark = pytest.mark.usefixtures("agency")


@pytest.fixture
def desk(agency):
    return Desk("supervisor")


def cancelled(why):
    row = make.notice()
    with make.past_the_guards():
        Delivery.objects.filter(pk=row.pk).update(state=DeliveryState.CANCELLED, obstacle=why)
    return row


def successors():
    return Delivery.objects.exclude(predecessor=None)


def test_the_form_shows_the_exact_text_and_the_new_address_and_that_is_what_is_issued(desk):
    row = stuck.refused()
    stuck.change_recipient(row, address="mended@example.org")

    form = desk.open("delivery.reissue", row)
    form.send()

    assert " ".join(row.body.split()) in text(form.page)
    assert "Email: mended@example.org" in text(form.page)
    new = successors().get()
    assert (new.subject, new.body, new.address) == (row.subject, row.body, "mended@example.org")
    assert (new.authorized_by, new.authorized_as) == (desk.person, "delivery.reissue")
    assert new.recipient_epoch == row.recipient_epoch + 1


def test_an_address_that_changes_while_the_form_is_open_is_shown_first(desk):
    row = stuck.refused()
    form = desk.open("delivery.reissue", row)
    stuck.change_recipient(row, address="mended@example.org")

    response = form.send()

    assert response.status_code == 409
    assert "mended@example.org" in text(response)
    assert not successors()


def test_two_supervisors_at_once_make_one_successor(desk):
    row = stuck.refused()
    forms = [each.open("delivery.reissue", row) for each in (desk, Desk("supervisor2"))]

    responses = at_once(*(form.send for form in forms))

    assert sorted(response.status_code for response in responses) == [302, 409]
    assert successors().count() == 1


def test_two_bulk_reissues_at_once_make_one_successor_for_each_row(desk):
    rows = [stuck.refused() for _ in range(3)]
    forms = [each.open("deliveries.reissue", rows=rows) for each in (desk, Desk("supervisor2"))]

    responses = at_once(*(form.send for form in forms))

    assert [response.status_code for response in responses] == [302, 302]
    assert sorted(successors().values_list("predecessor", flat=True)) == [row.pk for row in rows]


@pytest.mark.parametrize("why", ["moot", "corrected", "withdrawn", "owner"])
def test_only_words_that_still_hold_can_be_reissued(desk, why):
    page = desk.get(action_url("delivery.reissue", cancelled(why)))
    assert bool(token_in(page)) == (why == "owner")


def test_a_refused_notice_that_has_since_become_moot_is_not_reissued(desk):
    row = stuck.refused()
    form = desk.open("delivery.reissue", row)
    stuck.replace_caregiver(row)

    response = form.send()

    assert response.status_code == 409
    assert "it no longer applies" in text(response)


def test_a_refused_notice_whose_amount_was_since_corrected_is_not_reissued(desk):
    family = make.agreement()
    row = stuck.refused(make.notice(family))
    assert token_in(desk.get(action_url("delivery.reissue", row)))

    mended = {"monthly_amount": "650", "on": family.terms_since, "note": "A slip of the pen."}
    Desk("regional").do("agreement.correct_terms", family, **mended)

    assert "was corrected" in desk.read(action_url("delivery.reissue", row))


def test_a_chat_that_has_moved_is_shown_for_a_person_to_confirm_and_is_not_followed(desk):
    waiting = make.notice(make.agreement(channel="telegram", address="-42"))
    row = stuck.ended(
        DeliveryState.REFUSED, "400 Bad Request. The chat has moved to -10042.", waiting
    )

    assert "Telegram says that this chat has moved to -10042." in desk.read(row)
    assert "Telegram: -42" in text(desk.open("delivery.reissue", row).page)


def test_a_notice_with_no_address_waits_for_one(desk):
    row = stuck.letter(postal_address="")
    assert "Add an address, then send it again" in desk.read("/deliveries/?tab=attention")
    assert "no address that may be used" in desk.read(action_url("delivery.reissue", row))

    stuck.change_recipient(row, postal_address="1 New Road")
    assert "Send it again or close it" in desk.read("/deliveries/?tab=attention")
    desk.do("delivery.reissue", row)

    assert (successors().get().channel, successors().get().address) == ("letter", "1 New Road")


def test_nothing_is_reissued_to_a_recipient_on_a_safety_hold(desk):
    row = stuck.refused()
    stuck.change_recipient(row, safety_hold=True)
    assert not token_in(desk.get(action_url("delivery.reissue", row)))
    assert "Check the recipient" in desk.read(row)


def test_a_bulk_reissue_shows_each_text_and_reports_what_it_left(desk):
    good, moved, doubtful = stuck.refused(), stuck.refused(), stuck.unknown()
    theirs = stuck.refused(make.notice(make.agreement(office="CEDAR")))
    form = desk.open("deliveries.reissue", rows=[good, moved, doubtful, theirs])
    stuck.change_recipient(moved, address="elsewhere@example.org")

    report = desk.read(form.send().url)

    shown = text(form.page)
    assert f"Email: {good.address}" in shown
    assert " ".join(good.body.split()) in shown
    assert theirs.case.reference not in shown
    assert "Notices sent again: 1 of 3" in report
    assert "It may have arrived" in report
    assert successors().get().predecessor == good


def test_needs_attention_gives_each_rows_age_and_next_step_and_can_reach_zero(desk):
    rows = [stuck.refused(), stuck.unknown(), cancelled("moot")]
    stuck.delivered()
    with time_machine.travel(timezone.now() + timedelta(days=3, hours=1)):
        desk = Desk("supervisor")
        page = desk.read("/deliveries/?tab=attention")
        assert stuck.listed(desk) == [row.pk for row in rows]

        desk.do("deliveries.close", rows=rows, reason="Told by telephone.")

        assert "Nothing needs attention" in desk.read("/deliveries/?tab=attention")
    for step in ("Send it again or close it", "Find out whether it arrived", "Close it"):
        assert f"(3 days){step}" in page
    assert Entry.objects.filter(action="delivery.close", actor=desk.person).count() == 3


@pytest.mark.parametrize(("hours", "listed"), [(0.5, 0), (2, 1), (25, 2)])
def test_an_email_is_late_after_an_hour_and_a_letter_after_a_day(hours, listed):
    rows = [make.notice().pk, stuck.letter().pk]
    with time_machine.travel(timezone.now() + timedelta(hours=hours)):
        assert stuck.listed(Desk("supervisor")) == rows[:listed]


def test_a_waiting_row_can_be_stopped_and_later_reissued(desk):
    row = make.notice()
    assert not token_in(desk.get(action_url("delivery.close", row)))

    page = desk.do("delivery.stop", row, reason="Told in person.")

    assert "Not sent: a supervisor stopped it" in page
    assert stuck.listed(desk) == []
    desk.do("delivery.reissue", row)
    assert successors().get().state == "prepared"


def test_an_event_is_listed_and_reissued_to_its_endpoint_under_the_same_id(settings):
    settings.WEBHOOKS = {"partner": Partner().setting()}
    with authority("install", actor=HOST) as current:
        events.publish([events.Event(current.prove(), "sweep.finished", {"suspended": 2})])
    row, desk = stuck.refused(Delivery.objects.get()), Desk("state.lead")

    assert "sweep.finished" in desk.read("/deliveries/?channel=webhook")
    assert '"suspended":2' in desk.read(row)
    assert Desk("supervisor").get(row).status_code == 404
    desk.do("delivery.reissue", row)

    assert (successors().get().address, successors().get().message_id) == (
        "partner",
        row.message_id,
    )


@pytest.mark.parametrize("tab", ["all", "attention", "waiting"])
def test_the_ledger_takes_no_more_queries_for_more_rows(desk, tab, django_assert_max_num_queries):
    stuck.refused(), make.notice()
    desk.get(f"/deliveries/?tab={tab}")
    with django_assert_max_num_queries(100) as few:
        desk.get(f"/deliveries/?tab={tab}")
    most = len(few)
    for _ in range(2):
        stuck.refused(), make.notice()
    with django_assert_max_num_queries(most):
        desk.get(f"/deliveries/?tab={tab}")


@pytest.mark.parametrize(("minutes", "is_listed"), [(30, False), (90, True)])
def test_a_row_left_in_flight_with_no_worker_to_reap_it_needs_attention(minutes, is_listed):
    row = make.notice()
    with make.past_the_guards():
        Delivery.objects.update(state=DeliveryState.SENDING, lease_ends_at=timezone.now())

    with time_machine.travel(timezone.now() + timedelta(minutes=minutes)):
        desk = Desk("supervisor")
        assert stuck.listed(desk) == [row.pk] * is_listed
        assert ("Ask an administrator why it is waiting" in desk.read(row)) == is_listed
