from playwright.sync_api import expect

from tests.support import make
from tests.support.browser import assert_accessible


def test_a_supervisor_suspends_with_the_notice_in_view_and_assigns_in_bulk(processes, window):
    agreement, _other = make.agreements(2)
    url = processes.serve("web")
    page = window(url, "supervisor")
    page.goto(agreement.get_absolute_url())
    page.get_by_text("More actions").click()
    assert_accessible(page)

    page.get_by_role("link", name="Suspend", exact=True).click()
    page.get_by_label("the child still qualifies").check()
    expect(page.locator("#preview")).to_contain_text("Here is why: We need to check that")
    assert_accessible(page)
    page.get_by_role("button", name="Suspend").click()
    expect(page.get_by_text(f"{agreement} is suspended.")).to_be_visible()

    page.goto("/agreements/")
    page.get_by_label("Select all").check()
    page.get_by_role("button", name="Assign selected cases").click()
    page.get_by_label("Caseworker").select_option(label="Caseworker2 (caseworker2)")
    assert_accessible(page)
    page.get_by_role("button", name="Confirm for 2 rows").click()
    expect(page.get_by_text("Cases assigned: 2 of 2.")).to_be_visible()
    assert_accessible(page)

    page.goto("/agreements/new/")
    page.get_by_role("button", name="Create the agreement").click()
    expect(page.get_by_role("alert")).to_contain_text("Enter an existing caregiver")
    assert_accessible(page)

    plain = window(url, "supervisor", java_script_enabled=False)
    plain.goto(f"/do/agreement.amend/{agreement.pk}/")
    plain.get_by_label("New monthly amount").fill("712")
    plain.get_by_role("button", name="Preview the notice").click()
    expect(plain.locator("#preview")).to_contain_text("from $600.00 to $712.00")
    plain.get_by_role("button", name="Change the amount").click()
    expect(plain.get_by_text(f"{agreement} is changed.")).to_be_visible()
