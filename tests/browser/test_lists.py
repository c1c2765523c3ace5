"""Searching, going back, and the keys."""

import re

import pytest
from django.contrib.sessions.models import Session
from playwright.sync_api import expect

from tests.support import cast, make


@pytest.fixture
def page(processes, window):
    return window(processes.serve("web"), "supervisor")


def links(page):
    return page.get_by_role("rowheader").get_by_role("link")


def test_back_from_a_search_result_gives_the_whole_page_in_the_same_place(page):
    make.agreements(40, subject="Wren Example")
    make.agreements(3, subject="Robin Sample")
    page.goto("/reviews/?tab=open")
    page.locator("main [name=q]").press_sequentially("wren")
    expect(page).to_have_url(re.compile("q=wren"))
    expect(links(page)).to_have_count(40)
    expect(page.locator("main [name=q]")).to_be_focused()
    expect(page.get_by_role("status")).to_contain_text("40 rows")

    links(page).last.scroll_into_view_if_needed()
    place = page.evaluate("scrollY")
    assert place > 0
    links(page).last.click()
    expect(page.get_by_role("heading", level=1)).to_contain_text("Wren Example")
    page.go_back()
    expect(page.get_by_role("navigation", name="Sections")).to_be_attached()
    expect(page.locator("main [name=q]")).to_have_value("wren")
    expect(links(page)).to_have_count(40)
    page.wait_for_function("place => Math.abs(scrollY - place) < 2", arg=place)


def test_searching_after_the_session_ran_out_gives_a_whole_sign_in_page(page):
    page.goto("/reviews/?tab=open", wait_until="networkidle")
    Session.objects.all().delete()
    page.locator("main [name=q]").fill("wren")
    expect(page.get_by_role("heading", name="Sign in")).to_be_visible()
    expect(page.locator("main [name=q]")).to_have_count(0)


def test_keys_move_open_and_search_and_sleep_in_a_text_field(page):
    first, second = make.agreements(2)
    page.goto("/reviews/?tab=open&sort=reference")
    for key, row in [("j", 0), ("j", 1), ("j", 1), ("k", 0), ("k", 0), ("j", 1)]:
        page.keyboard.press(key)
        expect(links(page).nth(row)).to_be_focused()
    page.keyboard.press("Enter")
    expect(page.get_by_role("heading", level=1)).to_contain_text(second.case.subject)

    page.go_back()
    page.keyboard.type("/jk?/")
    expect(page.locator("main [name=q]")).to_have_value("jk?/")
    expect(page.get_by_text(first.case.reference)).to_have_count(0)


def test_a_key_pressed_just_as_the_list_is_redrawn_moves_on_from_the_same_row(page):
    make.agreements(3)
    page.goto("/reviews/?tab=open&sort=reference", wait_until="networkidle")
    page.keyboard.type("jj")
    page.evaluate("""() => new Promise((settled) => {
        const key = new KeyboardEvent("keydown", { key: "j", bubbles: true });
        const press = () => document.activeElement.dispatchEvent(key);
        addEventListener("htmx:afterSwap", press, { once: true });
        addEventListener("htmx:afterSettle", () => settled(), { once: true });
        htmx.trigger("[data-steady]", "live");
    })""")
    expect(links(page).nth(2)).to_be_focused()


def test_the_keys_can_be_switched_off_for_good(page):
    make.agreement()
    page.goto("/reviews/?tab=open")
    page.keyboard.press("?")
    page.get_by_label("Use these keys").uncheck()
    page.reload()
    page.keyboard.type("j/?")
    expect(page.locator(":focus")).to_have_count(0)
    expect(page.get_by_label("Use these keys")).to_be_hidden()

    page.get_by_role("button", name="Keyboard").click()
    page.get_by_label("Use these keys").check()
    page.keyboard.press("j")
    expect(links(page)).to_be_focused()


def test_ticked_rows_bring_their_action_into_view_and_it_leads_back_to_the_list(page):
    make.agreements(40)
    page.goto("/agreements/?tab=active&sort=-reference")
    action = page.get_by_role("button", name="Assign selected cases")
    expect(action).not_to_be_in_viewport()
    page.keyboard.type("jxjx")
    expect(action).to_be_in_viewport()

    action.click()
    page.get_by_label("Caseworker").select_option(str(cast.person("caseworker2").pk))
    page.get_by_role("button", name="Confirm for 2 rows").click()
    page.get_by_role("link", name="Back to the list").click()
    expect(page).to_have_url(re.compile(r"/agreements/\?tab=active&sort=-reference$"))


def test_on_a_phone_the_menu_opens_without_javascript(processes, window):
    phone = {"viewport": {"width": 375, "height": 700}, "java_script_enabled": False}
    page = window(processes.serve("web"), "supervisor", **phone)
    expect(page.get_by_role("navigation", name="Sections")).to_be_hidden()
    page.get_by_role("button", name="Menu").click()
    page.get_by_role("link", name="Agreements", exact=True).click()
    expect(page.get_by_role("heading", level=1)).to_have_text("Agreements")


def test_on_a_phone_an_agreements_two_reviews_are_told_apart(processes, window):
    make.agreement(renewal_due=make.day(300), paper_due=make.day(20))
    page = window(processes.serve("web"), "supervisor", viewport={"width": 375, "height": 700})
    page.goto("/reviews/?tab=open")
    for kind in ("Renewal", "Paper"):
        expect(page.get_by_role("cell", name=kind)).to_be_visible()
