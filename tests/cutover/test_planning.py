from datetime import UTC, datetime, timedelta

import pytest
import time_machine
from django.utils import timezone

from cutover.releases.models import Release
from tests.support import cast, cutover, inventory, make
from tests.support.answers import DONE, STALE, answer
from tests.support.cutover import fresh, is_paused, terms, why_not
from tests.support.desk import Desk, text
from tests.support.races import in_background, wait_for_waiters
from workbench.journal.models import Entry

pytestmark = pytest.mark.usefixtures("agency")


def test_a_draft_can_be_started_only_once_every_owner_has_approved():
    first, second = Desk("release"), Desk("release2")
    assert "is a draft" in first.do("cutover.plan", **terms())
    release = Release.objects.get()
    first.do("cutover.approve", release)
    assert "Not every lead has approved" in why_not("cutover.start", release)
    assert "You have already approved" in why_not("cutover.approve", release)

    assert "Every lead has approved" in second.do("cutover.approve", release)
    assert {each.digest for each in release.approvals.all()} == {fresh(release).digest}
    assert not is_paused()
    second.do("cutover.start", release)
    assert "Upgrading" in Desk("supervisor").read("/reviews/")


def test_two_owners_who_approve_at_once_leave_it_approved():
    release = cutover.drafted()
    forms = [Desk(owner).open("cutover.approve", release) for owner in cutover.OWNERS]
    with make.past_the_guards():
        sent = [in_background(form.send) for form in forms]
        wait_for_waiters(2)
    assert [answer(each.result()) for each in sent] == [DONE, DONE]
    assert fresh(release).state == "approved"


@pytest.mark.parametrize(
    "change",
    [
        {"reason": "Other"},
        {"covers": "More"},
        {"steps": "release2: Take a backup\nrelease2: Install the build"},
        {"steps": "release2: Install the build\nrelease: Take a backup"},
        {"stand_in": "", "automated": "A notice arrives"},
        {"rollback_rule": "Never"},
        {"builds": "0123456789ab"},
    ],
)
def test_any_edit_voids_every_approval_and_undoing_it_revives_none(change):
    planned = terms()
    release = cutover.approved(cutover_at=planned["cutover_at"])
    for answers in (planned | change, planned):
        Desk("release2").do("cutover.edit", release, **answers)
        assert (fresh(release).state, len(fresh(release).awaited())) == ("draft", 2)


def test_saving_a_plan_unchanged_voids_nothing():
    times = {"cutover_at": cutover.moment(), "checkpoint_at": cutover.moment(hours=1)}
    release = cutover.approved(**times)
    response = Desk("release").open("cutover.edit", release).send(**terms(**times))
    assert "Nothing was changed" in text(response)
    assert fresh(release).state == "approved"


def test_nobody_approves_an_edition_that_they_did_not_see():
    release = cutover.drafted()
    form = Desk("release2").open("cutover.approve", release)
    Desk("release").do("cutover.edit", release, **terms(covers="Also the mail server"))
    response = form.send()
    assert answer(response) == STALE
    assert "Also the mail server" in text(response)
    assert not release.approvals.exists()


def test_someone_with_the_role_who_is_no_owner_neither_approves_nor_starts():
    release = cutover.drafted(owners=["release"])
    assert "Only a lead" in why_not("cutover.approve", release, "release2")
    assert "Only a lead" in why_not("cutover.start", cutover.approve(release), "release2")
    Desk("release").do("cutover.start", release)
    assert "Only a lead" in why_not("cutover.resume", release, "release2")


@pytest.mark.parametrize(
    ("change", "said"),
    [
        ({"steps": "Take a backup"}, "needs the username"),
        ({"steps": "finance: Take a backup"}, "needs the username"),
        ({"observed": "A notice arrives"}, "is listed twice"),
        ({"builds": "latest"}, "is not a build"),
        ({"owners": []}, "at least one lead"),
        ({"owners": ["finance"]}, "valid choice"),
        ({"cutover_at": "9999-12-31T23:59"}, "real date and time"),
        ({"cutover_at": "2001-01-01T10:00", "checkpoint_at": "2001-01-01T11:00"}, "already passed"),
        ({"cutover_at": "2090-01-01T10:00", "checkpoint_at": "2090-01-01T10:00"}, "come after"),
        ({"cutover_at": "2090-01-01T10:00", "checkpoint_at": "2090-01-01T14:01"}, "at most four"),
    ],
)
def test_a_bad_plan_is_explained_and_what_was_typed_is_kept(change, said):
    form = Desk("release").open("cutover.plan")
    response = form.send(**terms(**change))
    assert response.status_code == 422
    assert said in text(response)
    assert "If the check fails twice" in text(response)
    assert answer(form.send(**terms())) == DONE


def test_four_hours_are_real_hours_on_the_night_when_the_clocks_go_back():
    with time_machine.travel(datetime(2026, 10, 31, 12, tzinfo=UTC)):
        form, start = Desk("release").open("cutover.plan"), {"cutover_at": "2026-10-31T23:00"}
        assert "at most four" in text(form.send(**terms(**start, checkpoint_at="2026-11-01T03:00")))
        assert answer(form.send(**terms(**start, checkpoint_at="2026-11-01T02:00"))) == DONE
    assert Release.objects.get().checkpoint_at == datetime(2026, 11, 1, 7, tzinfo=UTC)


def test_a_build_that_lacks_a_protection_cannot_be_listed():
    with inventory.running(build="0123456789ab", protections=["sign_in", "keys", "tombstones"]):
        response = Desk("release").open("cutover.plan").send(**terms(builds="0123456789ab"))
    assert "Build 0123456789ab does not enforce: payment locks" in text(response)


def test_a_cutover_starts_only_between_its_time_and_its_checkpoint():
    release = cutover.approved(cutover_at=cutover.moment(hours=1))
    assert "It is approved for" in why_not("cutover.start", release)
    with time_machine.travel(release.checkpoint_at):
        assert "Its checkpoint has passed" in why_not("cutover.start", release)
    with time_machine.travel(release.cutover_at):
        Desk("release").do("cutover.start", release)


def test_a_cutover_does_not_start_on_the_approval_of_someone_who_has_left():
    release = cutover.approved()
    Desk("admin").do("person.disable", cast.person("release2"), reason="Left")
    assert "Release2 no longer has the release role" in why_not("cutover.start", release)


def test_one_release_is_under_way_at_a_time():
    second, _first = cutover.approved(), cutover.started()
    assert "The workbench is paused" in why_not("cutover.start", second)


def test_an_abandoned_release_keeps_its_record_and_never_starts():
    release = cutover.approved()
    assert "Not this week" in Desk("release").do("cutover.abandon", release, reason="Not this week")
    assert "has ended" in why_not("cutover.start", release)


def test_a_rehearsal_records_the_conditions_and_pauses_nothing():
    release = cutover.approved()
    page = Desk("release").do("cutover.rehearse", release)
    assert "The check is waiting for a worker to start it" in page
    found = {code: is_met for code, is_met, *_detail in release.readings.get().findings}
    assert {code for code in found if found[code] is False} == {"checks", "journal"}
    assert {code for code in found if found[code] is None} == {
        "admitted",
        "classified",
        "checkpoint",
    }
    assert make.agreement()


def test_a_step_is_ticked_by_whoever_did_it_and_keeps_that_through_an_edit():
    release, desk = cutover.started(), Desk("release2")
    step = release.steps.get(text="Take a backup")
    assert "Done by Release2" in desk.do("cutover.tick", step, note="On the second disk")
    dropped = release.steps.get(text="Install the build")
    steps = "release: Ring the payer\nrelease: Take a backup"
    page = desk.do("cutover.recover", release, **terms(steps=steps, recovery_plan="Ask first"))
    assert "Done by Release2" in page
    assert "took this out" in why_not("cutover.tick", dropped)
    assert "Done by Release2" not in desk.do("cutover.untick", step)


def test_the_report_holds_the_whole_record_with_users_text_as_text():
    release = cutover.ready(covers="<script>alert(1)</script>")
    make.resume(release)
    with time_machine.travel(timezone.now() + timedelta(days=2)):
        response = Desk("auditor").get(f"/cutover/{release.pk}/report/")
        report = b"".join(response).decode()
    assert response["Content-Disposition"].startswith("attachment")
    assert "<script" not in report
    for part in ("&lt;script", release.digest, "Seen to work.", "and the newer entries have none"):
        assert part in report
    assert Entry.objects.latest("pk").facts["after"]["exported"] == "release"
