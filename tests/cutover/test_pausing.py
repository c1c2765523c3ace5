import json
import subprocess
import sys
from contextlib import ExitStack
from functools import partial

import pytest
from django.test import Client

from cutover.releases.models import Release
from reviews.agreements.models import Agreement
from tests.support import cast, make, snapshot
from tests.support.answers import DONE, STALE, answer
from tests.support.desk import Desk, text
from tests.support.processes import ROOT
from tests.support.races import (
    PATIENCE_SECONDS,
    in_background,
    other_connection,
    wait_for_waiters,
    wait_until,
)
from workbench.authority.models import Gate
from workbench.authority.refusals import Conflict, ImportInterrupted, ImportRunning, Invalid, Paused
from workbench.journal.models import Entry
from workbench.people import invitations


@pytest.mark.slow
def test_a_pause_under_eight_writing_processes_lets_no_later_write_in(processes):
    writes = Entry.objects.filter(action="agreement.amend")
    with ExitStack() as stack:
        writers = []
        for agreement in make.agreements(8):
            command = [sys.executable, "-m", "tests.support.writer", str(agreement.pk)]
            writer = subprocess.Popen(
                command, env=processes.environment, cwd=ROOT, stdout=subprocess.PIPE, text=True
            )
            writers.append(stack.enter_context(writer))
            stack.callback(writer.kill)
        for many in range(1, 9):
            wait_until(lambda many=many: writes.values("case").distinct().count() >= many)
        make.pause()
        at_the_pause = snapshot.business()
        said = [writer.communicate(timeout=PATIENCE_SECONDS)[0] for writer in writers]
    assert said == ["refused\n"] * 8
    assert snapshot.business() == at_the_pause
    assert writes.latest("pk").pk < Entry.objects.get(action="cutover.pause").pk


def test_two_pauses_at_once_make_one_record_with_both_reasons(agency):
    with make.past_the_guards():  # Holds the gate, so that both wait for it.
        pauses = [in_background(partial(make.pause, reason)) for reason in ("One", "Two")]
        wait_for_waiters(2)
    assert {pause.result() for pause in pauses} == {Release.objects.get()}
    entries = Entry.objects.filter(subject_type="release")
    assert {entry.facts["reason"] for entry in entries} == {"One", "Two"}


@pytest.fixture
def running_import(agency):
    """Stopped after it has written its cases, by a lock on the table that it writes next."""
    with other_connection() as other:
        other.execute(f"LOCK {Agreement._meta.db_table} IN SHARE MODE")
        running = in_background(partial(make.agreements, 3))
        wait_for_waiters(1)
        yield running, other.commit
    running.exception(PATIENCE_SECONDS)


def test_a_pause_ends_a_running_import_and_nothing_of_it_stays(running_import):
    running, _let_go = running_import
    before = snapshot.business(journal=False)
    make.pause()
    assert isinstance(running.exception(PATIENCE_SECONDS), ImportInterrupted)
    after = snapshot.business(journal=False)
    changed = {table for table in after if after[table] != before[table]}
    assert changed == {"authority_gate", "cutover_release"}
    assert not Entry.objects.filter(action__contains="agreement").exists()


def test_other_exclusive_actions_say_that_an_import_is_running(running_import):
    running, let_go = running_import
    form = Desk("admin").open("person.disable", cast.person("birch.worker"))
    response = form.send(reason="Left")
    assert answer(response) == (503, "import-running")
    assert "An import is running" in text(response)
    with pytest.raises(ImportRunning):
        make.agreement()
    let_go()
    assert len(running.result(PATIENCE_SECONDS)) == 3
    assert answer(form.send(reason="Left")) == DONE


def test_resuming_lets_writers_in_again(agency):
    desk = Desk("release")
    assert "Moving house" in desk.do("cutover.pause", reason="Moving house")
    with pytest.raises(Paused):
        make.agreement()
    assert "The workbench is open again" in desk.do("cutover.resume", Release.objects.get())
    assert make.agreement()
    assert "Moving house" not in Desk("supervisor").read("/reviews/")


def test_a_resume_form_goes_stale_when_someone_joins_the_pause(agency):
    form = Desk("release").open("cutover.resume", make.pause())
    make.pause("Still copying")
    response = form.send()
    assert answer(response) == STALE
    assert "Still copying" in text(response)
    assert Gate.objects.get().paused


def test_people_sign_in_and_read_during_a_pause(agency):
    review = make.submitted()
    make.pause("Moving house")
    credentials = {"login": "supervisor", "password": cast.PASSWORD}
    page = text(Client().post("/accounts/login/?next=/reviews/", credentials, follow=True))
    assert "Moving house" in page
    assert str(review.agreement) in page


def test_the_host_appoints_someone_to_resume_but_only_during_a_pause(agency):
    with pytest.raises(Conflict, match="The workbench is not paused"):
        invitations.appoint("supervisor")
    release = make.pause()
    invitations.appoint("supervisor")
    before = snapshot.business()
    invitations.appoint("Supervisor")
    assert snapshot.business() == before
    Desk("supervisor").do("cutover.resume", release)
    assert not Gate.objects.get().paused


@pytest.mark.parametrize("username", ["", "two words", "x" * 151])
def test_appointing_needs_a_name_that_can_sign_in(agency, username):
    make.pause()
    with pytest.raises(Invalid, match="username"):
        invitations.appoint(username)


def test_the_command_line_pauses_and_reports_it(processes):
    assert "Paused, as Release" in processes.run("pause", "--reason", "Moving house").stdout
    status = json.loads(processes.run("status", "--json").stdout)
    assert (status["gate"], status["reason"], status["in_flight"]) == ("paused", "Moving house", 0)
    assert (status["release"]["kind"], status["release"]["overdue"]) == ("emergency", False)
    assert all(each["met"] for each in status["release"]["conditions"].values())
    assert status["release"]["conditions"]["journal"]["result"] == "not_judged"
    assert status["build"] in processes.run("status").stdout
