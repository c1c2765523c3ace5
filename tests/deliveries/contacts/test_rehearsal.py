"""A rehearsal cannot reach a real family."""

import pytest

from deliveries.contacts import store
from tests.support import cast, make, stuck
from tests.support.desk import Desk, action_url, text, token_in
from tests.support.recipients import SHARED, emailed, fresh, ledger, run_migration, twins
from workbench.authority.actions import ACTIONS
from workbench.authority.actors import Actor
from workbench.authority.proofs import Proof
from workbench.authority.transaction import authority

pytestmark = pytest.mark.usefixtures("agency")

CONTACT = {"channel": "email", "consent": "on", "language": "en"}


def refusal(recipient, by="supervisor", code="recipient.mark_test"):
    page = Desk(by).get(action_url(code, recipient))
    assert not token_in(page)
    return text(page)


def marked(**columns):
    agreement = make.agreement(**columns)
    Desk("supervisor").do("recipient.mark_test", agreement.caregiver)
    return agreement


def test_a_caseworker_cannot_mark_anyone_even_under_the_first_releases_policy():
    floors = '"recipient.mark_test" = { '
    make.change_policy((floors, floors + 'caseworker = "county", '))

    assert "Only a supervisor" in refusal(make.agreement().caregiver, by="caseworker")


def test_someone_who_is_known_to_be_real_cannot_be_marked():
    assert "has the same address" in refusal(twins(office="CEDAR")[0].caregiver)
    assert "as a real recipient" in refusal(stuck.delivered().recipient)


def test_a_test_recipient_can_be_unmarked_and_marked_again():
    recipient = stuck.rehearsal().recipient
    Desk("supervisor").do("recipient.unmark_test", recipient)
    Desk("supervisor").do("recipient.mark_test", recipient)
    assert fresh(recipient).is_test


def test_a_former_test_recipient_who_has_since_been_written_to_is_real():
    agreement, desk = marked(), Desk("supervisor")
    desk.do("recipient.unmark_test", agreement.caregiver)
    stuck.delivered(make.notice(agreement))

    assert "as a real recipient" in refusal(agreement.caregiver)


def test_marking_sends_nothing_that_was_waiting_unless_that_is_ticked():
    form = Desk("supervisor").open("recipient.mark_test", make.notice().recipient)
    assert 'id="id_reissue" checked' not in form.page.text

    assert form.send().status_code == 302

    assert emailed() == []


def test_a_test_recipient_cannot_be_pointed_at_a_real_family():
    make.agreement(address=SHARED, office="CEDAR")
    test = marked().caregiver

    assert "Only a supervisor" in refusal(test, by="caseworker", code="recipient.change")
    form = Desk("supervisor").open("recipient.change", test)
    assert "A real recipient has the same address" in text(form.send(address=SHARED, **CONTACT))
    assert form.send(address="own@example.org", **CONTACT).status_code == 302


def test_nothing_goes_to_a_test_address_that_a_real_family_has_since_been_given():
    shared, own = marked(address=SHARED), marked()
    make.notice(shared)
    make.notice(own)

    make.agreement(address=SHARED)

    assert emailed() == [own.caregiver.address]
    assert ledger(shared) == [("cancelled", "real_address", "email")]


def test_an_upgrade_keeps_only_the_marks_that_supervisors_made():
    by_supervisor, by_caseworker = marked(), make.agreement().caregiver
    with authority("recipient.mark_test", actor=Actor.of(cast.person("caseworker"))) as current:
        grant = current.access.grants[0]
        proof = Proof(current, ACTIONS["recipient.mark_test"], by_caseworker, grant)
        store.change(by_caseworker, {"is_test": True}, proof=proof)

    run_migration("deliveries", "block_known_addresses")

    assert (fresh(by_supervisor).is_test, fresh(by_caseworker).is_test) == (True, False)
