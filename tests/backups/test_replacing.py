"""What a restore learns from the database that it replaces. Each test restores a real file."""

from datetime import timedelta

import pytest
import time_machine
from django.utils import timezone

from cutover.restore import withdrawals
from cutover.restore.models import Restore, Taken
from deliveries.ledger.models import Channel, Delivery
from tests.backups.conftest import disconnect
from tests.support import accounts, cast, holds, lifecycle, make, restores, sweep
from tests.support.accounts import signed_in_as, with_password
from tests.support.desk import Desk, text
from tests.support.installations import output
from tests.support.restores import VOUCHED
from workbench.authority.models import Case, Office
from workbench.people.queries import grants_of

WHY = {"reason": "It is needed."}


@pytest.fixture
def restore_over(agency, back_up, spare):
    """Moves into a database that a test may replace, and gives the function that does so."""
    output(spare.run("restore", back_up("first.backup")))
    spare.move_in()
    restores.allow()
    restores.reopen(restore := Restore.under_way())
    Desk("state.lead").do("restore.caught_up", restore)

    def run(file, mode="--replace"):
        disconnect()
        said = output(spare.run("restore", file, mode))
        return Restore.under_way(), said

    return run


def still_to_do(restore):
    return sorted(item.kind for item in withdrawals.items(restore) if not item.is_done)


def take_away_from_staff(client):
    admin = Desk("admin")
    admin.do("person.disable", cast.person("caseworker2"), **WHY)
    held = grants_of(dual := cast.person("dual")).get(permission__codename="auditor")
    admin.do("grant.revoke", dual, grant=held.pk, **WHY)
    admin.do("account.reset_factor", cast.person("finance2"), **WHY)
    admin.do("account.unlink", cast.person("auditor"), **WHY)
    admin.do("client.revoke_key", client, key=client.keys.get().pk, **WHY)
    admin.do("client.revoke", client, **WHY)
    admin.do("organization.revoke", client.organization, **WHY)
    admin.do("channel.rehearse", Channel.objects.get(name="email"), **WHY)


def take_away_on_cases(plain, secret):
    desk = Desk("supervisor")
    desk.do("recipient.withdraw_consent", plain.caregiver, **WHY)
    desk.do("recipient.disable", plain.caregiver, **WHY)
    desk.do("recipient.place_hold", secret.caregiver, **WHY)
    desk.do("agreement.restrict", secret)


def test_what_was_taken_away_is_listed_for_those_who_may_know_and_taken_away_again(
    restore_over, back_up, processes
):
    accounts.configure()
    make.live()
    accounts.enrol("finance2")
    accounts.link("auditor", "u-1")
    client, (plain, secret) = holds.creator().client, make.agreements(2)
    Desk("admin").do("person.disable", cast.person("birch.worker"), **WHY)
    file = back_up()
    take_away_from_staff(client)
    take_away_on_cases(plain, secret)
    new = {
        "current": cast.PASSWORD,
        "password": "not the leaked one",
        "again": "not the leaked one",
    }
    assert Desk("regional").open("account.password", cast.person("regional")).send(**new).url

    restore, said = restore_over(file)

    assert still_to_do(restore) == sorted(set(Taken) - {Taken.RETIREMENT, Taken.SCOPE})
    assert "allow one of: supervisor." in said
    assert signed_in_as(with_password("caseworker2")) is None
    restores.allow(["admin", "release", "supervisor", "supervisor2", "outsider"])
    for username in ("admin", "release"):
        page = Desk(username).read(restore)
        assert all(words in page for words in ("Caseworker2", "Auditor, State", "More is still"))
        assert not any(words in page for words in ("T-0", "Caregiver", "Birch Worker"))
    assert "T-0" not in Desk("outsider").read(restore)
    page = Desk("supervisor2").read(restore)
    assert (str(plain) in page, str(secret) in page, "Caseworker2" in page) == (True, False, False)
    assert f"Case restricted: {secret}" in Desk("supervisor").read(restore)
    assert "must be taken away again" in Desk("supervisor").read("/")
    form = Desk("admin").open("restore.confirm_access", restore)
    assert "has not been taken away again" in text(form.send(**VOUCHED))

    take_away_from_staff(client)
    take_away_on_cases(plain, secret)
    assert still_to_do(restore) == [Taken.PASSWORD]
    restores.allow(["finance"])
    restores.reopen(restore)
    assert signed_in_as(with_password("regional")) is None
    assert signed_in_as(with_password("caseworker")) == "caseworker"
    output(processes.run("verify"))


def test_only_a_notice_like_one_that_went_waits_even_long_afterwards(restore_over, back_up):
    make.live()
    told, unsure, unsent, untouched = make.agreements(4, renewal_due=make.day(55))
    file = back_up()

    def enter(reference):
        alder = Office.objects.get(code="ALDER")
        Desk("supervisor").do(
            "agreement.create", alder, **lifecycle.application(reference=reference)
        )
        agreement = Case.objects.get(reference=reference).agreement
        answers = lifecycle.answers_to("agreement.activate")
        Desk("state.lead").do("agreement.activate", agreement, **answers)
        return Delivery.objects.get(case=agreement.pk, kind="activated")

    make.notice(told)
    enter("NEW-1")
    assert len(sweep.send_email()) == 2
    make.notice(unsure)
    assert sweep.send_email("unknown")
    make.notice(unsent)

    restore, _said = restore_over(file)
    restores.allow()
    restores.reopen(restore)

    assert [make.notice(each).state for each in (unsent, untouched)] == ["prepared"] * 2
    assert "It is not known whether" in Desk("supervisor").read(make.notice(unsure))
    assert enter("NEW-01").obstacle == "restored"
    with time_machine.travel(timezone.now() + timedelta(days=45)):
        assert "a notice of this kind went out" in Desk("supervisor").read(make.notice(told))


def test_a_second_restore_keeps_the_list_and_a_lost_case_is_listed_once_it_is_back(
    restore_over, back_up
):
    agreement = make.agreement()
    file = back_up()
    lost = {"reference": "LOST-1", "recipient": "Zoë O'Neil \\ 은지", "payee_id": "P-LOST"}
    Desk("supervisor").do("recipient.place_hold", make.agreement(**lost).caregiver, **WHY)
    Desk("admin").do("person.disable", cast.person("caseworker2"), **WHY)

    restore_over(file, "--discard")
    restore, _said = restore_over(file)

    assert still_to_do(restore) == [Taken.ACCOUNT]
    restores.allow()
    Desk("admin").do("restore.confirm_access", restore, leave="on", **VOUCHED)
    Desk("finance").do("restore.confirm_payments", restore, **VOUCHED)
    make.resume(restore.release)
    assert make.notice(agreement).obstacle == "restored"
    assert "must be taken away again" not in Desk("supervisor").read("/")
    make.agreement(**lost)
    assert still_to_do(restore) == [Taken.ACCOUNT, Taken.HOLD]
    assert "must be taken away again" in Desk("supervisor").read("/")


def test_a_damaged_database_is_still_replaced_and_no_list_is_claimed(restore_over, back_up, spare):
    file = back_up()
    spare.sql("DROP TABLE deliveries_tie CASCADE")
    restore, said = restore_over(file, "--discard")
    assert "could not be read" in said
    restores.allow()
    assert "cannot list all of it" in Desk("admin").read(restore)
