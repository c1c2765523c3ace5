import pytest
from playwright.sync_api import expect

from tests.support import make
from tests.support.browser import assert_accessible


@pytest.mark.usefixtures("agency")
def test_the_chart_arrives_after_the_page_and_leads_to_every_office(processes, window):
    make.agreement(renewal_due=make.day(-15))
    page = window(processes.serve("web"), "regional")

    expect(page.get_by_role("link", name="Alder County")).to_be_visible()
    assert_accessible(page)
    page.get_by_role("link", name="See every office").click()

    expect(page.get_by_role("heading", level=1)).to_have_text("Overdue reviews, week by week")
    expect(page.get_by_role("link", name="Alder County")).to_be_visible()
    assert_accessible(page)
