from playwright.sync_api import expect

from tests.support.browser import assert_accessible
from tests.support.payer import admitted, step, variables


def test_an_officer_follows_a_blocked_fence_to_its_settlement(payer, processes, window):
    admitted()
    step()
    payer.reply = 409, b""
    step()
    payer.reply = None
    page = window(processes.serve(**variables(payer.url)), "finance")

    page.goto("/commands/?tab=blocked")
    assert_accessible(page)
    page.locator("[data-record]").click()
    expect(page.get_by_text("records disagree with ours")).to_be_visible()
    assert_accessible(page)
    page.get_by_role("link", name="Ask for a final answer").click()
    assert_accessible(page)
    page.get_by_role("button", name="Ask for a final answer").click()
    expect(page.get_by_role("heading", level=1)).to_contain_text("Not paid")
