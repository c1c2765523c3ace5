"""What a restore learns from the database that it replaces. Each test restores a real file."""

import re
from datetime import timedelta

import pytest
import time_machine
from django.utils import timezone

from cutover.restore import lost_changes
from cutover.restore.models import Restore, WithdrawalKind
from deliveries.contacts.store import CONTACT_FIELDS
from deliveries.ledger.models import Channel, Delivery
from deliveries.letters.models import LetterBatch
from reviews.reminders import tasks
from tests.cutover.restore.conftest import disconnect
from tests.support import accounts, cast, cutover, holds, lifecycle, make, restores, sweep
from tests.support.accounts import signed_in_as, with_password
from tests.support.desk import Desk, action_url, text
from tests.support.installations import output
from tests.support.recipients import fresh, twins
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
    return sorted(item.kind for item in lost_changes.of_restore(restore) if not item.is_done)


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

    assert still_to_do(restore) == sorted(
        set(WithdrawalKind)
        - {WithdrawalKind.RETIREMENT, WithdrawalKind.SCOPE, *lost_changes.CASEWORK}
    )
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
    assert "must be made again" in Desk("supervisor").read("/")
    form = Desk("admin").open("restore.confirm_access", restore)
    assert "has not been taken away again" in text(form.send(**VOUCHED))

    take_away_from_staff(client)
    take_away_on_cases(plain, secret)
    assert still_to_do(restore) == [WithdrawalKind.PASSWORD]
    restores.allow(["finance"])
    restores.reopen(restore)
    assert signed_in_as(with_password("regional")) is None
    assert signed_in_as(with_password("caseworker")) == "caseworker"
    output(processes.run("verify"))


def test_a_retired_client_and_narrowed_scopes_are_listed_until_they_are_put_right(
    restore_over, back_up
):
    retired, narrowed, _unchanged = (holds.binder(name).client for name in ("old", "wide", "same"))
    file = back_up()
    narrow = {"scopes": narrowed.scopes[:1], "calls_a_minute": narrowed.calls_a_minute}
    Desk("admin").do("client.change", narrowed, **narrow)
    dates = {"published_on": make.day(-7), "notice_ends_on": make.day(7)}
    make.resume(cutover.ready(retires=[retired.pk], **dates))

    restore, _said = restore_over(file)

    restores.allow()
    admin = Desk("admin")
    page = admin.read(restore)
    assert "Client retired: old To do again Revoke access" in page
    assert f"reduced: wide It kept only: {narrowed.scopes[0]} To do after resuming" in page
    admin.do("client.revoke", retired, **WHY)
    assert still_to_do(restore) == [WithdrawalKind.SCOPE]
    admin.do("restore.confirm_access", restore, leave="on", **VOUCHED)
    restores.confirm(restore, but="access")
    make.resume(restore.release)
    admin.do("client.change", narrowed, **narrow)
    assert still_to_do(restore) == []


def change_contact(agreement, **changes):
    recipient = fresh(agreement)
    details = {name: getattr(recipient, name) for name in CONTACT_FIELDS}
    Desk("supervisor").do("recipient.change", recipient, **details | changes)


def merge(kept):
    form = Desk("supervisor").open("recipient.merge", kept.caregiver)
    choice = re.search(r'name="duplicate" value="([^"]+)"', form.page.text)[1]
    assert form.send(duplicate=choice, **WHY).status_code == 302


def test_deaths_failed_and_changed_addresses_and_merges_are_listed_until_entered_again(
    restore_over, back_up
):
    make.live()
    make.live("letter")
    died, bounced, moved, unmoved = make.agreements(4)
    returned = make.agreement(channel="letter", postal_address="1 Old Road")
    kept, duplicate = twins(payee_id="")
    file, desk = back_up(), Desk("supervisor")
    desk.do("recipient.record_death", died.caregiver, death="nobody", **WHY)
    email, letter = make.notice(bounced), make.notice(returned)
    assert sweep.send_email()
    desk.do("letters.batch", returned.case.office)
    desk.do("letters.posted", LetterBatch.objects.get())
    for notice in (email, letter):
        desk.do("delivery.find", notice, arrived="bounced", evidence="It came back.")
    change_contact(moved, address="moved@example.org")
    change_contact(unmoved, language="ko")
    merge(kept)

    restore, _said = restore_over(file)

    assert still_to_do(restore) == sorted(lost_changes.CASEWORK)
    restores.allow()
    desk = Desk("supervisor")
    assert f"{moved}: moved@example.org" in desk.read(restore)
    assert "To do after resuming" in desk.read(restore)
    assert "moved@" not in Desk("outsider").read(restore) + Desk("admin").read(restore)
    desk.do("recipient.record_death", died.caregiver, death="nobody", **WHY)
    restores.reopen(restore)
    assert "must be made again" in desk.read("/")
    assert action_url("recipient.merge", kept.caregiver) in desk.get(restore).text
    assert action_url("recipient.disable", duplicate.caregiver) not in desk.get(restore).text

    change_contact(bounced, address="right@example.org")
    change_contact(returned, postal_address="2 New Road")
    change_contact(moved, address="moved.again@example.org")
    merge(kept)
    assert still_to_do(restore) == []


def test_a_waiting_notice_gets_the_receipt_that_the_replaced_database_has(
    restore_over, back_up, processes
):
    make.live()
    went = make.notice()
    due = make.agreement(renewal_due=make.day(60))
    file = back_up()
    tasks.tick()
    assert len(sweep.send_email()) == 2

    restore, _said = restore_over(file)

    restores.allow()
    restores.reopen(restore)
    desk, reminder = Desk("supervisor"), Delivery.objects.get(case=due.pk)
    assert all("replied late that it took it" in desk.read(row) for row in (went, reminder))
    log = {"rows": [went, reminder], "evidence": "The mail server's log."}
    assert "0 of 2" in desk.do("deliveries.find", arrived="no", **log)
    assert "2 of 2" in desk.do("deliveries.find", arrived="yes", **log)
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

    assert still_to_do(restore) == [WithdrawalKind.ACCOUNT]
    restores.allow()
    Desk("admin").do("restore.confirm_access", restore, leave="on", **VOUCHED)
    Desk("finance").do("restore.confirm_payments", restore, **VOUCHED)
    make.resume(restore.release)
    assert make.notice(agreement).obstacle == "restored"
    assert "must be made again" not in Desk("supervisor").read("/")
    restore, _said = restore_over(file)  # The list outlasts a restore that had been resumed.
    restores.allow()
    Desk("admin").do("restore.confirm_access", restore, leave="on", **VOUCHED)
    restores.confirm(restore, but="access")
    make.resume(restore.release)
    make.agreement(**lost)
    assert still_to_do(restore) == [WithdrawalKind.ACCOUNT, WithdrawalKind.HOLD]
    assert "must be made again" in Desk("supervisor").read("/")


def test_a_damaged_database_is_still_replaced_and_no_list_is_claimed(restore_over, back_up, spare):
    file = back_up()
    spare.sql("DROP TABLE deliveries_tie CASCADE")
    restore, said = restore_over(file, "--discard")
    assert "No later database could be read" in said
    restores.allow()
    assert "cannot list every change" in Desk("admin").read(restore)
