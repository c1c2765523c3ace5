from datetime import timedelta

import pytest
from django.db.models import F

from deliveries.ledger.models import Delivery
from reviews.agreements.models import Agreement
from reviews.sweep import tasks
from reviews.sweep.engine import BATCH_SIZE
from reviews.sweep.models import Run, Skip
from tests.support import make, sweep
from tests.support.desk import Desk, records_in
from tests.support.races import (
    at_once,
    failing_inserts,
    holding,
    in_background,
    wait_for_waiters,
    wait_until,
)
from workbench.authority import locks
from workbench.authority.actors import SYSTEM
from workbench.authority.transaction import authority
from workbench.journal.models import Entry

pytestmark = pytest.mark.usefixtures("agency")


def let_the_lease_run_out():
    with authority("sweep.report", actor=SYSTEM):
        running = Run.objects.filter(state="executing")
        running.update(lease_ends_at=F("lease_ends_at") - timedelta(hours=1))


def suspensions():
    return sorted(Entry.objects.filter(action="agreement.suspend").values_list("case", flat=True))


def started(many):
    agreements = sweep.overdue(many)
    run = sweep.preview()
    sweep.start(run, suspend=many)
    return run, agreements


def test_a_row_that_changes_while_the_run_waits_for_its_lock_is_left():
    run, (approved, other) = started(2)
    form = Desk("supervisor").open("review.approve", make.submitted(approved))

    with holding(approved.case):
        approving = in_background(form.send)
        wait_for_waiters(1)
        running = in_background(lambda: sweep.work(run))
        wait_for_waiters(2)
    assert approving.result().status_code == 302
    running.result()

    assert sweep.rows(run, "result") == {approved.pk: "moved_on", other.pk: "changed"}


def test_a_case_that_stays_locked_costs_the_run_only_that_row(monkeypatch):
    run, (held, other) = started(2)
    monkeypatch.setattr(locks, "LOCK_TIMEOUT", "200ms")
    with holding(held.case):
        sweep.work(run)
    assert sweep.rows(run, "result") == {held.pk: "busy", other.pk: "changed"}


def test_of_two_previews_executed_at_once_one_runs_and_the_other_can_follow():
    (agreement,) = sweep.overdue()
    forms = [Desk("regional").open("sweep.execute", sweep.preview()) for _ in range(2)]

    answers = at_once(*(lambda form=form: form.send(suspend=1) for form in forms))

    codes = [answer.status_code for answer in answers]
    assert sorted(codes) == [302, 503]
    sweep.work(Run.objects.get(state="executing"))
    assert forms[codes.index(503)].send(suspend=1).status_code == 302
    sweep.work(second := Run.objects.get(state="executing"))
    assert sweep.rows(second, "result") == {agreement.pk: "moved_on"}
    assert suspensions() == [agreement.pk]


def test_the_daily_run_waits_for_a_manual_one():
    run, _agreements = started(1)
    tasks.tick()
    assert (Run.objects.count(), Skip.objects.count()) == (1, 1)
    sweep.work(run)
    assert sweep.daily().state == "observed"


def test_a_pause_stops_a_run_between_steps_and_the_run_says_so():
    run, agreements = started(BATCH_SIZE + 1)
    with holding(agreements[0].case):
        running = in_background(lambda: sweep.work(run))
        wait_for_waiters(1)
        pausing = in_background(make.pause)
        wait_for_waiters(2)
    running.result()

    assert (run.state, run.failure, run.announcement) == ("failed", "paused", "")
    assert suspensions() == [each.pk for each in agreements[:BATCH_SIZE]]
    assert "stopped because the workbench was paused." in Desk("regional").read(run)
    make.resume(pausing.result())
    tasks.tick()
    assert Run.objects.get(pk=run.pk).announcement == "prepared"


def test_an_error_marks_the_run_failed_and_frees_the_lease():
    run, _agreements = started(1)
    with failing_inserts("reviews_interval"):
        sweep.work(run)
    assert (run.state, run.failure, suspensions()) == ("failed", "error", [])
    assert sweep.daily().state == "observed"


def test_a_run_that_was_given_up_for_dead_changes_nothing_more():
    run, (agreement,) = started(1)
    with holding(agreement.case):
        running = in_background(lambda: sweep.work(run))
        wait_for_waiters(1)
        let_the_lease_run_out()
        tasks.tick()
    running.result()
    assert (run.failure, suspensions()) == ("crashed", [])


def test_a_worker_killed_mid_sweep_loses_and_repeats_nothing(processes):
    make.change_policy(("scheduled = true", "scheduled = false"))
    run, agreements = started(BATCH_SIZE + 5)
    ids = [each.pk for each in agreements]
    # The second step has changed its agreements by the time that it needs this row.
    with holding(run.rows.get(agreement=ids[-1])):
        worker = processes.start("worker")
        wait_until(suspensions)
        wait_for_waiters(1)
        worker.kill()
        worker.wait()
    assert suspensions() == ids[:BATCH_SIZE]

    let_the_lease_run_out()
    again = sweep.preview()
    sweep.execute(again, suspend=5)

    assert suspensions() == ids
    assert Agreement.objects.filter(status="suspended").count() == len(ids)
    assert sorted(Delivery.objects.filter(kind="suspended").values_list("case", flat=True)) == ids
    page = Desk("regional").get(run)
    assert "This sweep was interrupted" in page.text
    assert page.context["tallies"] == []
    assert records_in(page) == ids[:50]
