from playwright.sync_api import expect

from tests.support import make
from tests.support.browser import assert_accessible


def test_a_message_is_written_approved_and_seen_to_arrive(processes, mail, window):
    make.agreement(recipient="Zoë Sample")
    make.live()
    url = processes.serve(EMAIL_URL=mail.url)

    author = window(url, "caseworker")
    author.goto("/recipients/")
    assert_accessible(author)
    author.get_by_role("link", name="Zoë Sample").click()
    expect(author.get_by_role("heading", name="Contact details")).to_be_visible()
    assert_accessible(author)
    author.get_by_role("link", name="Write a message").click()
    author.get_by_label("Subject").fill("Your visit")
    author.get_by_label("Text").fill("We will come on Tuesday.\n\nPlease be in.")
    assert_accessible(author)
    author.get_by_role("button", name="Write a message").click()
    expect(author.get_by_text("“Your visit” awaits approval.")).to_be_visible()

    approver = window(url, "supervisor", color_scheme="dark")
    approver.goto("/messages/?tab=approval")
    assert_accessible(approver)
    approver.get_by_role("link", name="Your visit").click()
    approver.get_by_role("button", name="Approve and send").click()
    expect(approver.locator("#notices")).to_contain_text("The delivery service took it.")
    assert_accessible(approver)

    (sent,) = mail.received
    assert sent.get_content().splitlines() == ["We will come on Tuesday.", "", "Please be in."]
