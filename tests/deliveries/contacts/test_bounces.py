"""An address that is known to be bad is not written to again."""

import pytest

from deliveries.recipients.models import AddressBlock, Recipient
from deliveries.sending import transactions
from tests.support import make, stuck
from tests.support.desk import Desk, records_in
from tests.support.recipients import SHARED, fresh, ledger, run_migration, twins

pytestmark = pytest.mark.usefixtures("agency")

CONTACT = {"channel": "email", "consent": "on", "language": "en", "postal_address": "9 Other Road"}


def find(row, arrived="no", **answers):
    evidence = "The mailbox does not exist."
    return Desk("supervisor").do(
        "delivery.find", row, arrived=arrived, evidence=evidence, **answers
    )


def bounce(agreement):
    row = stuck.delivered(make.notice(agreement))
    find(row)
    return row


def test_after_a_bounce_its_reissue_and_all_other_notices_to_that_address_go_by_letter():
    first, second = twins()
    make.notice(second)

    row = bounce(first)
    Desk("supervisor").do("delivery.reissue", row)

    assert ledger(first)[-1] == ("prepared", "", "letter")
    assert ledger(second) == [("cancelled", "bounced", "email"), ("prepared", "", "letter")]
    assert make.notice(make.agreement(address=SHARED)).channel == "letter"
    assert "Notices go by letter until" in Desk("caseworker").read(first.caregiver)
    assert len(records_in(Desk("caseworker").get("/recipients/?tab=failed"))) == 3


def test_confirming_the_address_uses_it_again_for_every_record():
    first, second = twins()
    bounce(first)

    Desk("caseworker").do("recipient.confirm_address", first.caregiver, reason="It was full.")

    assert [fresh(each).route.channel for each in (first, second)] == ["email", "email"]


def test_only_a_different_address_ends_the_bounce():
    agreement, desk = make.agreement(address=SHARED), Desk("caseworker")
    bounce(agreement)
    channels = []

    for address in (SHARED.upper(), "new@example.org", SHARED):
        desk.do("recipient.change", agreement.caregiver, address=address, **CONTACT)
        channels.append(fresh(agreement).route.channel)

    assert channels == ["letter", "email", "letter"]


def test_a_bounce_from_an_address_that_they_have_left_changes_nothing():
    row = stuck.delivered()
    Desk("caseworker").do("recipient.change", row.recipient, address="new@example.org", **CONTACT)

    find(row)

    assert fresh(row.recipient).route.channel == "email"


def test_finding_that_it_arrived_after_all_takes_the_bounce_back():
    agreement = make.agreement()

    find(bounce(agreement), arrived="yes")

    assert fresh(agreement).route.channel == "email"


@pytest.mark.parametrize(
    ("answers", "channel"), [({}, "email"), ({"arrived": "bounced"}, "letter")]
)
def test_a_message_that_may_never_have_left_is_a_bounce_only_if_someone_says_so(answers, channel):
    row = stuck.unknown()
    find(row, **answers)
    assert fresh(row.recipient).route.channel == channel


@pytest.mark.parametrize("postal_address", ["12 Elm St", "The Old Mill"])
def test_no_letter_goes_to_an_address_that_one_came_back_from(postal_address):
    row, desk = stuck.letter(postal_address=postal_address), Desk("supervisor")
    desk.do("letters.posted", stuck.batch(row))

    find(row, arrived="bounced")

    assert fresh(row.recipient).route.obstacle == "returned"
    assert "Add an address" in desk.read(row)
    desk.do("recipient.confirm_address", row.recipient, reason="They still live there.")
    desk.do("delivery.reissue", row)


def test_an_upgrade_applies_the_bounces_on_record():
    first, second = twins()
    bounce(first)
    find(never_left := stuck.unknown())
    with make.past_the_guards():
        AddressBlock.objects.all().delete()
        Recipient.objects.update(bounced=False)

    run_migration("deliveries", "block_known_addresses")

    bounced = [fresh(each).bounced for each in (first, second, never_left.recipient)]
    assert bounced == [True, True, False]


@pytest.mark.parametrize(
    ("reply", "channel"),
    [
        ("550 5.1.1 No such user", "letter"),
        ("556 5.1.10 The domain takes no mail", "letter"),
        ("450 4.1.1 Try later", "email"),
        ("552 5.2.2 The mailbox is full", "email"),
        ("550 5.1.8 Bad sender", "email"),
    ],
)
def test_an_address_that_the_mail_server_says_does_not_exist_has_bounced(reply, channel):
    first, second = twins()
    stuck.ended("refused", reply, make.notice(first))
    make.notice(second)

    transactions.record_bounces()

    assert ledger(second)[-1] == ("prepared", "", channel)


def test_a_refusal_does_not_mark_an_address_again_once_it_is_confirmed():
    recipient = stuck.ended("refused", "550 5.1.1 No such user").recipient
    transactions.record_bounces()
    Desk("supervisor").do("recipient.confirm_address", recipient, reason="The mailbox is back.")

    transactions.record_bounces()

    assert not fresh(recipient).bounced
