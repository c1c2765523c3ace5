"""A supervisor merges two records that are one person."""

import re
from io import StringIO

import pytest
from django.core.management import call_command

from deliveries.ledger.models import Delivery
from reviews.agreements.models import Agreement
from tests.support import lifecycle, make, messages, stuck, sweep
from tests.support.desk import Desk, action_url, records_in, text
from tests.support.recipients import SHARED, fresh, twins
from workbench.demo.acting import import_rows
from workbench.imports.importer import Options

pytestmark = pytest.mark.usefixtures("agency")


def opened(kept, by="supervisor"):
    form = Desk(by).open("recipient.merge", kept.caregiver)
    choice = re.search(r'name="duplicate" value="([^"]+)"', form.page.text)[1]
    return lambda: form.send(duplicate=choice, reason="She confirmed it by telephone.")


def caregiver_of(agreement):
    return Agreement.objects.get(pk=agreement.pk).caregiver


def test_a_merge_moves_agreements_payees_and_waiting_notices_and_tells_the_family_nothing():
    kept, duplicate = twins(payee_id="")
    waiting = make.notice(duplicate)

    assert opened(kept)().status_code == 302

    moved = Agreement.objects.get(pk=duplicate.pk)
    assert moved.caregiver == moved.payee_for(moved.payable_from) == kept.caregiver
    going = Delivery.objects.get(state="prepared")
    assert (going.predecessor, going.recipient, going.body) == (
        waiting,
        kept.caregiver,
        waiting.body,
    )
    desk = Desk("supervisor")
    assert records_in(desk.get("/recipients/")) == [kept.caregiver_id]
    assert "has been merged into another" in desk.read(duplicate.caregiver)
    assert "Duplicate merged into this record" in desk.read(kept.caregiver)
    call_command("verify", stdout=StringIO())


def test_an_agreement_that_has_ended_moves_too():
    kept, duplicate = twins(status="terminated", status_reason="adoption", renewal_due="")
    opened(kept)()
    assert caregiver_of(duplicate) == kept.caregiver


def test_a_hold_that_was_placed_on_the_duplicate_is_cleared_on_the_record_that_is_kept():
    kept, duplicate = twins()
    Desk("supervisor").do("recipient.place_hold", duplicate.caregiver, reason="A risk")

    opened(kept)()

    assert fresh(kept).safety_hold
    Desk("supervisor").do("recipient.clear_hold", kept.caregiver, reason="It has passed.")
    assert not fresh(kept).safety_hold


def test_a_merge_loses_neither_a_payee_id_nor_a_reason_not_to_write():
    with_id, without = twins(payee_id="")
    assert "Only that record has a payee ID" in text(opened(without)())

    Desk("supervisor").do("recipient.disable", without.caregiver, reason="They asked.")

    assert "Only one of the two is disabled" in text(opened(with_id)())


def test_a_duplicate_that_changed_while_the_form_was_open_is_not_merged():
    kept, duplicate = twins()
    send = opened(kept)
    Desk("supervisor").do("recipient.rename", duplicate.caregiver, name="Another", reason="Slip")

    assert "has changed since you opened" in text(send())
    assert caregiver_of(duplicate) == duplicate.caregiver


def test_it_takes_someone_who_covers_every_agreement_of_the_duplicate():
    kept = make.agreement(address=SHARED)
    same = {"address": SHARED, "payee_id": "TWO", "recipient": "Twin", "postal_address": "2 Road"}
    here, there = (make.agreement(office=office, **same) for office in ("ALDER", "CEDAR"))

    assert "Ask someone who covers both" in text(opened(kept)())
    assert caregiver_of(here) != kept.caregiver
    opened(kept, by="state.lead")()
    assert caregiver_of(here) == caregiver_of(there) == kept.caregiver


def test_a_notice_that_failed_before_one_merge_or_two_is_reissued_to_the_record_that_is_kept():
    middle, duplicate = twins(payee_id="")
    kept, desk = make.agreement(address=SHARED, postal_address="1 Kept Road"), Desk("supervisor")
    failed = stuck.refused(make.notice(duplicate))
    opened(middle)()
    opened(kept)()

    assert "Send it again or close it" in desk.read("/deliveries/?tab=attention")
    form = desk.open("delivery.reissue", failed)
    assert f"It will go to {kept.caregiver}." in text(form.page)
    form.send()

    make.live()
    (sent,) = sweep.send_email()
    assert (sent.recipient, sent.body) == (kept.caregiver, failed.body)
    call_command("verify", stdout=StringIO())


def test_a_merge_does_not_get_a_notice_past_an_older_senders_claim():
    kept, duplicate = twins()
    claim = {"recipient": duplicate.caregiver.payee_id, "date": make.today(), "kind": "continued"}
    import_rows("claims", [claim], Options())
    stopped = make.notice(duplicate)
    opened(kept)()

    page = Desk("supervisor").read(action_url("delivery.reissue", stopped))

    assert "It cannot be sent: the old system may have sent it." in page


def left_a_case():
    """A record to keep, and its duplicate's other agreement, which has a new caregiver."""
    former, _present = messages.siblings("CEDAR", "ALDER")
    answers = lifecycle.answers_to("agreement.change_caregiver")
    Desk("state.lead").do("agreement.change_caregiver", former, **answers)
    return make.agreement(address=SHARED), former


def test_a_merge_cannot_redirect_a_notice_of_a_restricted_case_that_the_duplicate_has_left():
    kept, former = left_a_case()
    make.restrict(former, to=["outsider"])

    assert "Other staff look after that record" in text(opened(kept)())


def test_a_notice_out_of_the_mergers_sight_is_left_for_its_own_staff_to_reissue():
    kept, former = left_a_case()
    row = Delivery.objects.get(kind="caregiver_ends")
    opened(kept)()

    assert not stuck.row(row).reissued_as
    Desk("outsider").do("delivery.reissue", row)

    again = Delivery.objects.get(predecessor=row, state="prepared")
    assert again.recipient == kept.caregiver
    assert former.case.reference in Desk("outsider").read(again.recipient)
