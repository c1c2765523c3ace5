import re
from datetime import timedelta
from zoneinfo import ZoneInfo

from django.utils import timezone
from playwright.sync_api import expect

from cutover.releases.models import Release
from tests.support import cast, make
from tests.support.browser import assert_accessible
from workbench.authority.models import Gate


def typed(**offset):
    moment = timezone.now() + timedelta(**offset)
    return f"{moment.astimezone(ZoneInfo(cast.TIME_ZONE)):%Y-%m-%dT%H:%M}"


def take(page, link, button=None, fill=None, choose=()):
    page.get_by_role("link", name=link, exact=True).click()
    for label, words in (fill or {}).items():
        page.get_by_label(label, exact=True).fill(words)
    for label in choose:
        page.get_by_label(label, exact=True).check()
    assert_accessible(page)
    page.get_by_role("button", name=button or link, exact=True).click()
    expect(page.locator("#dashboard")).to_be_visible()


def run_out_of_time():
    """Nobody can wait for a real checkpoint, so it is brought to the servers' own time."""
    soon = timezone.now() + timedelta(seconds=2)
    with make.past_the_guards():
        Release.objects.update(checkpoint_at=soon)
        Gate.objects.update(checkpoint_at=soon)


def test_two_owners_run_a_cutover_that_overruns_while_a_third_window_follows(processes, window):
    url = processes.serve()
    first, second, wall = (window(url, name) for name in ("release", "release2", "auditor"))
    wall.clock.set_system_time(timezone.now() + timedelta(days=3))
    for page in (first, second, wall):
        page.goto("/cutover/")
    wall.evaluate("window.wasNeverReloaded = true")
    hero, record = wall.locator(".hero"), wall.locator(".record")

    plan = {
        "Reason": "Upgrading the workbench",
        "What changes": "The new build",
        "Cutover time": typed(),
        "Checkpoint": typed(hours=2),
        "Runbook steps": "release2: Install the build",
        "Checks that need at least a local stand-in (optional)": "A notice arrives",
        "Rollback rule": "If the check fails twice",
    }
    take(first, "Plan a cutover", fill=plan, choose=["Release2"])
    expect(record).to_contain_text("Draft")
    take(first, "Approve")
    take(second, "Approve")
    expect(record).to_contain_text("Approved")

    take(first, "Start the cutover")
    expect(hero.get_by_role("heading")).to_have_text("Paused")
    expect(wall.get_by_role("timer")).to_have_text(re.compile(r"1:5\d:\d\d"))
    expect(wall.get_by_role("timer")).not_to_have_text(wall.get_by_role("timer").inner_text())
    take(second, "Mark done : Install the build", "Mark as done")
    expect(wall.locator("#steps")).to_contain_text("Done by Release2")
    expect(wall.locator("#conditions")).to_contain_text("It had no faults")

    run_out_of_time()
    expect(hero).to_contain_text("Overdue")
    assert_accessible(wall)
    evidence, found = {"Evidence": "It is in the test mailbox"}, ["Passed", "Local stand-in"]
    take(first, "Record : A notice arrives", "Record the result", evidence, found)
    expect(wall.locator("#checks")).to_contain_text("It is in the test mailbox")
    expect(first.get_by_role("link", name="Resume", exact=True)).to_have_count(0)

    take(second, "Extend the checkpoint", fill={"New checkpoint": typed(hours=1), "Reason": "Slow"})
    take(second, "Approve")
    expect(hero).to_contain_text("An extension needs")
    take(first, "Approve")
    expect(wall.get_by_role("timer")).to_have_text(re.compile(r"0:5\d:\d\d"))

    wall.context.set_offline(True)
    expect(wall.get_by_text("The connection is lost.")).to_be_visible()
    take(second, "Resume")
    wall.context.set_offline(False)
    expect(hero.get_by_role("heading")).to_have_text("Open")
    expect(wall.get_by_text("The connection is lost.")).to_be_hidden()
    expect(record).to_contain_text("Resumed")
    assert wall.evaluate("window.wasNeverReloaded")
    assert_accessible(wall)
