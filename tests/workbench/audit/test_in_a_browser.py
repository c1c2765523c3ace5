from zipfile import is_zipfile

from playwright.sync_api import expect

from tests.support import audit, make, stuck
from tests.support.browser import assert_accessible


def test_an_auditor_goes_from_home_to_each_answer(processes, window):
    agreement = audit.suspended()
    stuck.unknown()
    make.agreement(office="CEDAR", renewal_due=make.day(-40))
    phone = {"viewport": {"width": 390, "height": 800}, "color_scheme": "dark"}
    page = window(processes.serve("web"), "auditor", **phone)

    def check():
        assert_accessible(page)
        assert page.evaluate("document.documentElement.scrollWidth") == 390

    check()
    page.get_by_role("searchbox", name="Case reference or name").fill(str(agreement))
    page.get_by_role("button", name="Why did the payment stop?").click()
    page.get_by_role("link", name=str(agreement)).click()
    expect(page.get_by_text("Not yet: the notice is on its way")).to_be_visible()
    check()
    page.get_by_role("link", name="On a past date").click()
    expect(page.get_by_role("heading", name="Who could decide on this case")).to_be_visible()
    check()

    page.goto("/audit/")
    page.get_by_label("Person").fill("state.lead")
    page.get_by_label("Action").select_option("agreement.suspend")
    expect(page.locator("[data-record]")).to_have_count(1)
    check()
    page.locator("[data-record]").click()
    expect(page.get_by_role("heading", name="Notices about this change")).to_be_visible()
    check()

    page.goto("/audit/reports/")
    page.get_by_role("link", name="Overdue reviews by office").click()
    expect(page.get_by_role("img", name="Cedar County, 1")).to_be_visible()
    expect(page.get_by_role("columnheader", name="Over 30 days")).to_be_visible()
    check()
    page.get_by_label("Office", exact=True).select_option(label="North Region")
    expect(page.get_by_role("img", name="Cedar County, 1")).to_have_count(0)
    with page.expect_download() as started:
        page.get_by_role("link", name="XLSX").last.click()
    assert is_zipfile(started.value.path())
