from datetime import timedelta

import pytest
import time_machine
from django.utils import timezone

from cutover.checks import records
from cutover.releases import journal_check
from tests.support import cutover, make
from tests.support.cutover import is_paused, tamper, terms, why_not
from tests.support.desk import Desk, text
from tests.support.races import in_background, other_connection, wait_for_waiters, wait_until
from workbench.journal.models import Entry
from workbench.seals import sealing

pytestmark = pytest.mark.usefixtures("agency")


def alter(entry):
    tamper("UPDATE journal_entry SET run = 'x' WHERE id = %s", entry.pk)


def accept(desk, release, **answers):
    form = desk.open("cutover.recover", release)
    ((fault, _label),) = form.page.context["offer"].form.fields["accepted"].choices
    response = form.send(**answers, recovery_plan="The auditor has a copy", accepted=[fault])
    assert response.status_code == 302, text(response)


def test_after_a_rehearsal_the_pause_verifies_only_what_came_since():
    release, desk = cutover.approved(), Desk("release")
    desk.do("cutover.rehearse", release)
    journal_check.work()
    desk.do("cutover.start", release)
    journal_check.work()
    whole, rest = release.journal_runs.order_by("pk")
    assert whole.entries + rest.entries == Entry.objects.count() - 1
    assert rest.entries == 2


def test_a_run_shows_that_it_lives_and_does_not_hold_the_gate():
    make.agreement()
    release = cutover.started()
    with other_connection() as other:
        other.execute("LOCK reviews_terms")  # The run reads it after the entries.
        running = in_background(journal_check.work)
        wait_for_waiters(1)
        wait_until(lambda: release.journal_runs.get().entries)
        assert "Verifying:" in Desk("auditor").read("/cutover/")
        assert "being verified" in why_not("cutover.verify", release)
        assert make.pause("This needs the gate to itself") == release
    running.result()
    assert "It had no faults" in Desk("auditor").read("/cutover/")


def test_a_run_that_fell_silent_can_be_asked_for_again():
    release = cutover.started()
    with make.past_the_guards():
        release.journal_runs.update(is_claimed=True)
    with time_machine.travel(timezone.now() + timedelta(minutes=2)):
        assert "did not finish" in Desk("release").read("/cutover/")
        Desk("release").do("cutover.verify", release)
        journal_check.work()
        assert "It had no faults" in Desk("release").read("/cutover/")


def test_an_altered_entry_stops_a_cutover_until_every_owner_accepts_exactly_that_fault():
    first, second = Entry.objects.order_by("pk")[:2]
    sealing.seal()
    alter(first)
    release, desk = cutover.ready(), Desk("release")
    assert "has 1 fault" in why_not("cutover.resume", release)

    accept(desk, release, **terms())
    assert "approval from Release and Release2" in why_not("cutover.resume", release)
    desk.open("cutover.resume", cutover.approve(release))
    alter(second)
    desk.do("cutover.verify", release)
    journal_check.work()
    assert "has 2 faults" in why_not("cutover.resume", release)

    accept(desk, release, **terms())
    assert "The recovery plan accepts this" in desk.do("cutover.resume", cutover.approve(release))


def test_an_emergency_pause_reads_no_entry_that_was_sealed_before_it():
    sealing.seal()
    alter(Entry.objects.earliest("pk"))
    Desk("release2").do("cutover.resume", release := make.pause())
    assert not release.journal_runs.exists()


def test_an_entry_altered_during_an_emergency_pause_must_be_faced_by_one_officer():
    sealing.seal()
    release, desk = make.pause(), Desk("release")
    alter(Entry.objects.latest("pk"))
    assert "have a fault" in text(desk.open("cutover.resume", release).send())
    desk.do("cutover.verify", release)
    journal_check.work()
    accept(desk, release)
    desk.do("cutover.resume", release)
    assert not is_paused()


def test_more_entries_than_the_reopening_may_read_are_left_to_a_run(monkeypatch):
    monkeypatch.setattr(records, "MAX_UNCHECKED_ENTRIES", 5)
    release = make.pause()
    assert "Too many entries are unchecked" in why_not("cutover.resume", release)
    Desk("release").do("cutover.verify", release)
    journal_check.work()
    Desk("release").do("cutover.resume", release)
