from datetime import timedelta

import pytest
import time_machine
from django.db import DatabaseError
from django.utils import timezone

from deliveries import liveness
from deliveries.attention.models import Closure, DeliveryFinding
from deliveries.codes import DeliveryState
from deliveries.ledger.models import Delivery, LateReply
from deliveries.ledger.queries import arrived
from tests.support import make, stuck
from tests.support.desk import Desk, action_url, text, token_in
from tests.support.races import other_connection

pytestmark = pytest.mark.usefixtures("agency")

LOST = {"arrived": "no", "evidence": "The server's log shows <b>a dropped</b> connection."}
ARRIVED = {"arrived": "yes", "evidence": "The caregiver read it out."}


@pytest.fixture
def desk(agency):
    return Desk("supervisor")


def why_not(desk, code, row):
    page = desk.get(action_url(code, row))
    return "" if token_in(page) else text(page)


def test_an_unknown_row_is_reissued_only_after_a_finding_that_it_did_not_arrive(desk):
    row = stuck.unknown()
    before = Delivery.objects.values().get(pk=row.pk)
    assert "It may have arrived" in why_not(desk, "delivery.reissue", row)

    page = desk.do("delivery.find", row, **LOST)
    desk.do("delivery.reissue", row)

    assert LOST["evidence"] in page
    assert Delivery.objects.values().get(pk=row.pk) == before
    assert Delivery.objects.get(predecessor=row).state == "prepared"


def test_a_finding_that_it_arrived_settles_the_row_and_allows_no_successor(desk):
    row = stuck.unknown()
    assert stuck.listed(desk) == [row.pk]

    desk.do("delivery.find", row, **ARRIVED)

    assert stuck.listed(desk) == []
    assert "recorded that it arrived" in why_not(desk, "delivery.reissue", row)


def test_a_bounce_on_a_delivered_row_needs_attention_and_allows_a_successor(desk):
    row = stuck.delivered()
    assert "It was sent. If it did not arrive, record that first" in why_not(
        desk, "delivery.reissue", row
    )
    assert desk.open("delivery.find", row).send(**ARRIVED).status_code == 422

    desk.do("delivery.find", row, **LOST)

    assert stuck.listed(desk) == [row.pk]
    assert "Did not arrive" in desk.read(row.recipient)
    desk.do("delivery.reissue", row)
    assert stuck.listed(desk) == []


def test_what_arrived_follows_the_receipt_and_then_the_newest_finding(desk):
    receipted, bounced, mistaken = (stuck.delivered() for _ in range(3))
    confirmed, _doubtful, _refused = stuck.unknown(), stuck.unknown(), stuck.refused()
    desk.do("delivery.find", bounced, **LOST)
    desk.do("delivery.find", mistaken, **LOST)
    page = desk.do("delivery.find", mistaken, **ARRIVED)
    desk.do("delivery.find", confirmed, **ARRIVED)

    assert set(Delivery.objects.filter(arrived())) == {receipted, mistaken, confirmed}
    assert f"It did not arrive (Corrected later){LOST['evidence']}" in page


@pytest.mark.parametrize("made", [make.notice, stuck.refused])
def test_a_row_that_is_known_not_to_have_gone_takes_no_finding(desk, made):
    assert "is unavailable" in why_not(desk, "delivery.find", made())


def test_a_finding_needs_evidence(desk):
    form = desk.open("delivery.find", stuck.unknown())
    assert form.send(arrived="no", evidence=" ").status_code == 422
    assert form.send(**LOST).status_code == 302


def test_of_two_findings_on_what_both_saw_the_second_is_told_of_the_first(desk):
    row = stuck.unknown()
    second = Desk("supervisor2").open("delivery.find", row)
    desk.do("delivery.find", row, **ARRIVED)

    response = second.send(**LOST)

    assert response.status_code == 409
    assert ARRIVED["evidence"] in text(response)
    assert DeliveryFinding.objects.get().arrived


def test_it_cannot_be_found_lost_until_its_sender_has_stopped(desk):
    row = make.notice()
    with make.past_the_guards():
        rows = Delivery.objects.filter(pk=row.pk)
        rows.update(state=DeliveryState.SENDING, sender=7, lease_ends_at=timezone.now())
        rows.update(state=DeliveryState.UNKNOWN)
    form = desk.open("delivery.find", row)

    with other_connection() as worker:
        worker.execute(f"SELECT pg_advisory_xact_lock_shared({liveness.LOCK_SPACE}, 7)")
        response = form.send(**LOST)

    assert response.status_code == 422
    assert "has not finished" in text(response)
    assert form.send(**LOST).status_code == 302


@pytest.mark.parametrize(("late", "may_reissue"), [("delivered", False), ("refused", True)])
def test_a_late_receipt_forbids_a_successor_whatever_was_found(desk, late, may_reissue):
    row = stuck.unknown()
    with make.past_the_guards():
        LateReply.objects.create(delivery=row, state=late, reply="Tardy", received_at=row.moved_at)

    assert "Tardy" in desk.do("delivery.find", row, **LOST)

    assert (
        "replied late that it took it, so" not in why_not(desk, "delivery.reissue", row)
    ) == may_reissue


def test_finding_that_it_arrived_after_all_stops_a_reissue_that_has_not_gone(desk):
    row = stuck.unknown()
    desk.do("delivery.find", row, **LOST)
    desk.do("delivery.reissue", row)

    assert "the second copy is stopped" in desk.do("delivery.find", row, **ARRIVED)

    assert Delivery.objects.get(predecessor=row).state == "cancelled"
    assert stuck.listed(desk) == []


def test_a_refused_reissue_is_not_issued_again_once_the_first_is_known_to_have_arrived(desk):
    row = stuck.unknown()
    desk.do("delivery.find", row, **LOST)
    desk.do("delivery.reissue", row)
    second = stuck.refused(Delivery.objects.get(predecessor=row))
    assert not why_not(desk, "delivery.reissue", second)

    desk.do("delivery.find", row, **ARRIVED)

    assert "An earlier copy" in why_not(desk, "delivery.reissue", second)


def test_a_closed_row_needs_attention_again_when_it_is_found_lost(desk):
    row = stuck.unknown()
    desk.do("delivery.close", row, reason="Nobody can say.")
    assert stuck.listed(desk) == []

    desk.do("delivery.find", row, **LOST)
    assert stuck.listed(desk) == [row.pk]

    desk.do("delivery.close", row, reason="Told by telephone.")
    assert stuck.listed(desk) == []


@pytest.mark.parametrize("model", [DeliveryFinding, Closure])
def test_the_database_keeps_findings_and_closures(desk, model):
    row = stuck.unknown()
    desk.do("delivery.find", row, **LOST)
    desk.do("delivery.close", row, reason="Told by telephone.")
    with pytest.raises(DatabaseError, match="lose history"), make.past_the_guards():
        model.objects.all().delete()


@pytest.mark.parametrize("refusals_between", [0, 2])
def test_a_reissue_stopped_by_a_finding_needs_attention_if_that_is_overturned(
    desk, refusals_between
):
    first = newest = stuck.unknown()
    desk.do("delivery.find", first, **LOST)
    for left in range(refusals_between, -1, -1):
        desk.do("delivery.reissue", newest)
        newest = Delivery.objects.get(predecessor=newest)
        if left:
            stuck.refused(newest)
    desk.do("delivery.find", first, **ARRIVED)
    assert stuck.listed(desk) == []

    desk.do("delivery.find", first, **LOST)

    assert stuck.listed(desk) == [newest.pk]
    page = desk.read(newest)
    assert "This needs attention. Send it again or close it" in page
    assert "Staff recorded that it arrived" not in page
    desk.do("delivery.close", newest, reason="They were told by telephone.")
    assert stuck.listed(desk) == []
    desk.do("delivery.reissue", newest)


def test_the_tab_and_the_tile_count_each_listed_row_once():
    refused, lost, closed = stuck.refused(), stuck.unknown(), stuck.refused()
    waiting, letter = make.notice(), stuck.letter()
    elsewhere = stuck.refused(make.notice(make.agreement(office="CEDAR")))
    Desk("supervisor").do("delivery.find", lost, **LOST)
    Desk("supervisor").do("delivery.close", closed, reason="Told by telephone")
    tab = 'Needs attention <span class="count">%d</span>'

    for hours, slow in [(0, []), (2, [waiting]), (25, [waiting, letter])]:
        with time_machine.travel(timezone.now() + timedelta(hours=hours)):
            desk, expected = Desk("supervisor"), [row.pk for row in (refused, lost, *slow)]
            assert stuck.listed(desk) == expected
            assert f"{len(expected)} Notices that need attention" in desk.read("/")
            assert tab % len(expected) in desk.get("/deliveries/").text
            assert tab % 1 in desk.get(f"/deliveries/?q={lost.case.reference}").text
    assert stuck.listed(Desk("outsider")) == [elsewhere.pk]
