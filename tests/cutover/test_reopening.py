from contextlib import contextmanager
from datetime import timedelta

import pytest
import time_machine
from django.db import connection
from django.db.migrations.recorder import MigrationRecorder

from cutover.checks.conditions import CONDITIONS
from cutover.releases import journal_check
from cutover.releases.models import ReleaseKind
from cutover.releases.runbook.models import Evidence
from deliveries.payer import attempts
from deliveries.payer.models import Admission, Block
from tests.support import cast, cutover, holds, inventory, make, older, payer, snapshot
from tests.support.answers import DONE, answer
from tests.support.cutover import PASSED, fresh, is_paused, tamper, terms, why_not
from tests.support.desk import Desk, Form, action_url, text, token_in
from workbench.demo.acting import act
from workbench.journal.models import Entry

pytestmark = pytest.mark.usefixtures("agency")

WHY = {"reason": "The new build fails"}
FAILED = PASSED | {"passed": "no"}


def execute(statement):
    with connection.cursor() as cursor:
        cursor.execute(statement)


def record(release, answers):
    act(cast.person("release"), "cutover.record", release.checks.get(code=""), **answers)


# Each takes one condition away from a release that is ready, and then gives it back.


@contextmanager
def approved(release):
    answers = {"extend_to": cutover.moment(hours=3), **WHY}
    act(cast.person("release"), "cutover.extend", release, **answers)
    act(cast.person("release"), "cutover.approve", release)
    yield "approval from Release2"
    cutover.approve(release)


@contextmanager
def checkpoint(release):
    with time_machine.travel(release.checkpoint_at):
        yield "It is overdue"


@contextmanager
def checks(release):
    record(release, FAILED)
    yield "1 check has not passed: “A notice arrives”"
    record(release, PASSED)


@contextmanager
def guards(release):
    execute("ALTER TABLE holds_tombstone DISABLE TRIGGER USER")
    try:
        yield "disabled on holds_tombstone"
    finally:
        execute("ALTER TABLE holds_tombstone ENABLE TRIGGER USER")


@contextmanager
def migrations(release):
    last = MigrationRecorder.Migration.objects.filter(app="cutover").latest("pk")
    last.delete()
    yield "1 migration is not applied"
    last.save()


@contextmanager
def reversal(release):
    record = MigrationRecorder.Migration.objects.create
    squashed = record(app="cutover", name="0000_old", applied=release.cutover_at - timedelta(1))
    newer = record(app="cutover", name="9999_newer")
    try:
        yield "cutover.9999_newer, applied in this pause, is not this build's"
    finally:
        newer.delete()
    assert "0000_old" not in Desk("release").read(release)
    squashed.delete()


@contextmanager
def one_build(release):
    with inventory.running("worker", build="0123456789ab"):
        yield "More than one build is running"


@contextmanager
def protections(release):
    with inventory.running("worker", protections=["sign_in", "keys", "fences"]):
        yield "does not enforce: final answers to partners"


@contextmanager
def admitted(release):
    entry = Entry.objects.filter(action="cutover.record").latest("pk")
    stray = entry.detail.replace("cutover.record", "review.approve")
    change = "UPDATE journal_entry SET action = %s, detail = %s WHERE id = %s"
    tamper(change, "review.approve", stray, entry.pk)
    yield "does not allow: review.approve"
    tamper(change, entry.action, entry.detail, entry.pk)


@contextmanager
def journal(release):
    record(release, PASSED)
    entry = Entry.objects.latest("pk")  # It came after the recorded run.
    tamper("UPDATE journal_entry SET run = 'x' WHERE id = %s", entry.pk)
    yield "The latest entries have a fault"
    tamper("UPDATE journal_entry SET run = '' WHERE id = %s", entry.pk)


BUILT_IN = [guards, migrations, reversal, one_build, protections, admitted, journal]


@pytest.mark.parametrize("without", [approved, checkpoint, checks, *BUILT_IN])
def test_resume_is_refused_for_each_missing_condition_in_turn(without):
    release = cutover.ready()
    with without(release) as said:
        assert said in tried("cutover.resume", release)
        assert is_paused()
    Desk("release").do("cutover.resume", release)
    assert not is_paused()


@pytest.mark.parametrize("without", [approved, *BUILT_IN])
def test_rollback_is_refused_for_each_missing_condition_in_turn(without):
    release = cutover.ready()
    with without(release) as said:
        assert said in tried("cutover.roll_back", release)
        assert is_paused()
    Desk("release").do("cutover.roll_back", release, **WHY)
    assert (fresh(release).state, is_paused()) == ("rolled_back", False)


def tried(code, release):
    """What an owner is told who goes as far as the pages let them."""
    desk, url = Desk("release"), action_url(code, release)
    page = desk.get(url)
    return text(Form(desk, url, token_in(page), page).send(**WHY) if token_in(page) else page)


def test_every_condition_of_a_planned_release_is_taken_away_in_this_file():
    in_turn = {each.__name__ for each in (approved, checkpoint, checks, *BUILT_IN)}
    apart = {"drained", "classified", "listed"}
    planned = {
        code
        for code, each in CONDITIONS.items()
        if ReleaseKind.PLANNED in each.kinds and not code.startswith("restore_")
    }
    assert planned == (in_turn | apart) - {"protections", "reversal"}


def test_resume_waits_for_a_recorded_run_of_the_journal_check():
    cutover.pass_checks(release := cutover.started())
    assert "No check of the history has finished" in why_not("cutover.resume", release)
    journal_check.work()
    Desk("release").do("cutover.resume", release)


def test_a_condition_that_fails_after_the_form_was_opened_stops_the_resume():
    form = Desk("release").open("cutover.resume", release := cutover.ready())
    record(release, FAILED)
    assert answer(form.send()) == (409, "conflict")
    record(release, PASSED)
    assert answer(form.send()) == DONE


def test_weaker_evidence_does_not_satisfy_a_check():
    release = cutover.ready()
    weak = PASSED | {"evidence_class": Evidence.AUTOMATED.value}
    page = Desk("release").do("cutover.record", release.checks.get(code=""), **weak)
    assert "needs stronger evidence" in page
    assert "1 check has not passed" in why_not("cutover.resume", release)
    record(release, PASSED | {"evidence_class": Evidence.STAND_IN.value})
    Desk("release").do("cutover.resume", release)


def test_a_check_that_passed_in_rehearsal_must_pass_again_in_the_pause():
    cutover.pass_checks(release := cutover.approved())
    Desk("release").do("cutover.start", release)
    journal_check.work()
    assert "1 check has not passed" in why_not("cutover.resume", release)


def test_with_a_service_client_the_protocol_must_be_observed_whatever_is_edited_out():
    release = cutover.approved(stand_in="")
    holds.creator()
    Desk("release").do("cutover.start", release)
    journal_check.work()
    assert "6 checks have not passed" in why_not("cutover.resume", release)
    cutover.pass_checks(release)
    local = PASSED | {"evidence_class": Evidence.STAND_IN.value}
    Desk("release").do("cutover.record", release.checks.get(code="replay"), **local)
    assert "1 check has not passed: “A repeated request gets the same answer”" in why_not(
        "cutover.resume", release
    )


def test_a_failed_check_or_a_passed_checkpoint_does_not_stop_a_rollback():
    record(release := cutover.ready(), FAILED)
    with time_machine.travel(release.checkpoint_at + timedelta(hours=1)):
        Desk("release2").do("cutover.roll_back", release, **WHY)
    assert not is_paused()


def test_a_rollback_needs_a_build_that_every_owner_has_approved():
    release = cutover.ready(builds="0123456789ab")
    assert "is not listed for a rollback" in why_not("cutover.roll_back", release)
    Desk("release").do("cutover.recover", release, **terms(recovery_plan="Keep this build"))
    assert "approval from Release and Release2" in why_not("cutover.roll_back", release)
    Desk("release").do("cutover.roll_back", cutover.approve(release), **WHY)


def test_pausing_during_a_planned_cutover_joins_it_and_keeps_its_checks():
    release = cutover.started()
    assert "was already paused" in Desk("release2").do("cutover.pause", reason="Smoke")
    assert make.pause() == release
    assert "has not passed" in why_not("cutover.resume", release, "release2")


@pytest.mark.parametrize("code", ["cutover.resume", "cutover.roll_back"])
def test_reopening_waits_for_commands_and_clears_no_fence_or_quarantine(code):
    with payer.payer_server():
        older.imported(make.agreement())
        admission = payer.admitted()
        payer.step()
        (flying,) = attempts.claim(1, lease=payer.LEASE)
        release = cutover.ready()
        assert "still being sent. Start a worker" in why_not(code, release)
        attempts.finish({(flying.pk, flying.tries): attempts.WORKER_LOST})
        assert "1 unfinished transfer needs a decision" in why_not(code, release)
        Desk("release").do("pending.classify", admission, finding="quarantine", evidence="Unsure")
        before = snapshot.business(journal=False)

        Desk("release").do(code, release, **WHY)

    after = snapshot.business(journal=False)
    changed = {table for table in after if after[table] != before[table]}
    assert changed == {"authority_gate", "cutover_release", "cutover_reading"}
    assert Admission.objects.get(pk=admission.pk).is_fenced
    assert Block.objects.exists()
    assert payer.attempt() == 0
