import re

from playwright.sync_api import expect

from tests.support import make, stuck
from tests.support.browser import assert_accessible


def test_a_supervisor_clears_needs_attention_and_posts_the_letters(processes, window):
    make.live("letter")
    stuck.letter(), stuck.letter(), stuck.refused()
    doubtful = stuck.unknown()
    page = window(processes.serve("web"), "supervisor")

    def press(name, role="button"):
        assert_accessible(page)
        page.get_by_role(role, name=name).first.click()
        page.wait_for_load_state()

    page.goto(doubtful.get_absolute_url())
    press("Record whether it arrived", "link")
    page.get_by_label("It did not arrive").check()
    page.get_by_label("How you know").fill("The server's log shows that it was dropped.")
    press("Record whether it arrived")
    page.goto("/deliveries/?tab=attention")
    page.get_by_label("Select all").check()
    press("Send again")
    press("Confirm for 2 rows")
    page.goto("/deliveries/?tab=attention")
    expect(page.get_by_text("Nothing needs attention.")).to_be_visible()

    page.get_by_role("link", name="Print and mail").click()
    press("Print letters", "link")
    press("Print letters")
    press("Open the 2 letters to print", "link")
    assert len(re.findall(rb"/Type /Page\b", page.pdf())) == 2
    press("Back to the batch", "link")
    press("They were mailed", "link")
    press("They were mailed")
    expect(page.get_by_text("2 letters were mailed")).to_be_visible()
