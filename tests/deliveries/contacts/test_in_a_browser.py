from playwright.sync_api import expect

from tests.support import make, stuck
from tests.support.browser import assert_accessible
from tests.support.desk import action_url
from tests.support.recipients import fresh, twins


def test_a_supervisor_records_a_bounce_merges_twins_and_reports_a_death(processes, window):
    kept, duplicate = twins()
    sent = stuck.delivered(make.notice(kept))
    page = window(processes.serve("web"), "supervisor")

    def press(name, role="button"):
        assert_accessible(page)
        page.get_by_role(role, name=name).first.click()
        page.wait_for_load_state()

    page.goto(action_url("delivery.find", sent))
    page.get_by_label("It did not arrive").check()
    page.get_by_label("How you know").fill("The mailbox does not exist.")
    press("Record whether it arrived")
    page.goto(kept.caregiver.get_absolute_url())
    expect(page.get_by_text("Notices go by letter until")).to_be_visible()
    press("Merge a duplicate", "link")
    page.get_by_label(duplicate.case.reference).check()
    page.get_by_label("How you know").fill("She confirmed it by telephone.")
    press("Merge a duplicate")
    expect(page.get_by_role("link", name=duplicate.case.reference).first).to_be_visible()

    page.goto(action_url("agreement.terminate", kept))
    expect(page.get_by_text("Who died?")).to_be_hidden()
    page.get_by_label("A death in the family", exact=True).check()
    page.get_by_label("Write to their estate").check()
    expect(page.get_by_text("Letter to Estate of")).to_be_visible()
    press("End the agreement")
    expect(page.get_by_text("has ended")).to_be_visible()
    assert fresh(kept).death == "estate"
