"""A release's page and report claim no more than was judged, and keep all that was."""

import re
from datetime import timedelta

import pytest
import time_machine

from cutover.releases.runbook import queries
from tests.support import cutover, holds, make
from tests.support.cutover import PASSED, fresh, moment, terms, why_not
from tests.support.desk import Desk

pytestmark = pytest.mark.usefixtures("agency")

WHY = {"reason": "The copy is slow"}
PREPARATION = "release: Tell the payer"


def marks(release):
    """Each condition's mark on the page, by its code."""
    page = Desk("release").get(release).text
    return {code: tone for tone, code in re.findall(r'class="(\w+)" data-condition="(\w+)"', page)}


def report(release):
    return b"".join(Desk("auditor").get(f"/cutover/{release.pk}/report/")).decode()


def late(release):
    return time_machine.travel(release.checkpoint_at + timedelta(minutes=1))


def test_what_can_only_be_judged_in_the_pause_has_no_tick_before_it():
    release = cutover.approved()
    shown = marks(release)
    assert [shown[code] for code in ("admitted", "classified", "checkpoint")] == ["plain"] * 3
    assert shown["guards"] == "good"
    page = Desk("release").do("cutover.rehearse", release)
    assert "6 of 11 conditions are met now. 3 cannot be checked yet." in page
    assert "Conditions 6 / 11" in page


def test_an_emergency_pause_ticks_the_journal_only_once_it_has_been_read():
    release = make.pause()
    assert marks(release)["journal"] == "plain"
    make.resume(release)
    assert marks(release)["journal"] == "good"


def test_a_plan_with_no_checks_does_not_say_that_they_passed():
    release = cutover.ready(stand_in="")
    assert "checks" not in marks(release)
    make.resume(release)
    assert "Every check passed" not in report(release)


def test_a_rollbacks_record_keeps_the_checks_as_they_stood():
    holds.creator()
    release, desk = cutover.ready(), Desk("release")
    own = release.checks.get(code="")
    desk.do("cutover.record", own, **{**PASSED, "passed": "no", "evidence": "Nothing came."})
    desk.do("cutover.roll_back", release, **WHY)
    shown = marks(release)
    assert (shown["checks"], shown["checkpoint"], shown["listed"]) == ("bad", "good", "good")
    assert "1 check has not passed: “A notice arrives”" in report(release)
    assert "Nothing came." in report(release)


def test_a_rollbacks_record_lists_the_checks_that_nobody_made():
    holds.creator()
    release, desk = cutover.started(), Desk("release")
    desk.do("cutover.record", release.checks.get(code=""), **PASSED)
    cutover.journal_check.work()
    desk.do("cutover.roll_back", release, **WHY)
    assert "Checks 1 / 7" in desk.read(release)


def test_a_client_that_is_registered_later_adds_no_check_to_an_ended_release():
    make.resume(release := cutover.ready())
    holds.creator()
    assert "Checks 1 / 1" in Desk("release").read(release)


@pytest.mark.parametrize("answer", ["extend", "recover", "roll_back"])
def test_a_missed_checkpoint_stays_missed_however_the_owners_answered(answer):
    release = cutover.ready()
    with late(release):
        desk = Desk("release")
        answers = {
            "extend": {"extend_to": moment(hours=1), **WHY},
            "recover": terms(recovery_plan="Finish by hand"),
            "roll_back": WHY,
        }
        desk.do(f"cutover.{answer}", release, **answers[answer])
        if answer != "roll_back":
            desk.do("cutover.resume", cutover.approve(release))
        assert marks(release)["checkpoint"] == "bad"
        assert "It was missed" in report(release)
        assert "kept" not in desk.read(release)


def test_a_checkpoint_that_was_extended_in_time_is_kept():
    release = cutover.ready()
    Desk("release").do("cutover.extend", release, extend_to=moment(hours=3), **WHY)
    cutover.approve(release)
    with late(release):
        make.resume(release)
        assert marks(release)["checkpoint"] == "good"


def test_a_record_that_the_first_release_stored_is_shown_truly():
    release = cutover.ready()
    with late(release):
        Desk("release").do("cutover.roll_back", release, **WHY)
        cutover.tamper(
            "UPDATE cutover_reading SET findings = %s",
            '[["journal", true, "It found 1 fault. The recovery plan accepts this."]]',
        )
        assert marks(release) == {"journal": "bad", "checkpoint": "bad", "checks": "good"}


def test_only_a_step_that_is_planned_for_before_the_pause_can_be_ticked_before_it():
    release, desk = cutover.approved(preparation=PREPARATION), Desk("release")
    early, backup, _install = queries.steps(release)
    assert "belongs in the pause" in why_not("cutover.tick", backup)
    assert desk.read(release).count("Mark done") == 1
    desk.do("cutover.tick", early)
    desk.do("cutover.start", release)
    assert "Steps 2 / 3" in desk.do("cutover.tick", backup)


def test_an_early_tick_does_not_count_once_its_step_has_moved_into_the_pause():
    release, desk = cutover.approved(preparation=PREPARATION), Desk("release")
    desk.do("cutover.tick", step := queries.steps(release)[0])
    desk.do("cutover.edit", release, **terms(steps=PREPARATION))
    page = desk.do("cutover.start", cutover.approve(release))
    assert ("Steps 0 / 1" in page, "before the pause began" in page) == (True, True)
    assert "Steps 1 / 1" in desk.do("cutover.tick", step)


def test_replacing_an_owner_leaves_each_step_in_its_stage():
    release = cutover.started(owners=["release"], preparation=PREPARATION)
    people = {"absent": release.owned_by[0].pk, "successor": Desk("release2").person.pk}
    Desk("release").do("cutover.replace", release, **people, **WHY)
    assert [step.is_preparation for step in queries.steps(fresh(release))] == [True, False, False]
