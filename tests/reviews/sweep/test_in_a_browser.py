from playwright.sync_api import expect

from tests.support import make, sweep
from tests.support.browser import assert_accessible


def test_a_supervisor_previews_confirms_and_watches_a_sweep_finish(processes, window):
    make.change_policy(("scheduled = true", "scheduled = false"))
    sweep.overdue(2)
    handed = sweep.on_per_diem()
    page = window(processes.serve("web"), "regional")

    page.goto("/sweeps/")
    assert_accessible(page)
    page.get_by_role("link", name="Preview a sweep of North Region").click()
    assert_accessible(page)
    page.get_by_role("button", name="Preview a sweep").click()
    expect(page.get_by_role("link", name=str(handed))).to_be_visible()
    assert_accessible(page)

    page.get_by_role("link", name="Run the sweep").click()
    page.get_by_label("Number to hand off").fill("3")
    page.get_by_role("button", name="Run the sweep").click()
    expect(page.get_by_role("alert")).to_contain_text("the preview has 1")
    assert_accessible(page)
    page.get_by_label("Number to hand off").fill("1")
    page.get_by_role("button", name="Run the sweep").click()
    expect(page.get_by_role("progressbar")).to_be_visible()
    assert_accessible(page)

    processes.start("worker")
    expect(page.get_by_role("heading", level=1)).to_contain_text("Completed")
    expect(page.get_by_role("link", name=str(handed))).to_be_visible()
    assert_accessible(page)
