import re
import time

from django.contrib.sessions.models import Session
from playwright.sync_api import expect

from tests.support import make
from tests.support.accounts import App
from tests.support.browser import assert_accessible
from tests.support.desk import action_url


def through_the_provider(page, subject):
    page.get_by_role("link", name="Continue with Agency ID").click()
    page.get_by_placeholder("sub").fill(subject)
    page.get_by_role("button", name="Authorize").click()


def enter(page, code, button):
    assert_accessible(page)
    page.get_by_label("Code", exact=True).fill(code)
    page.get_by_role("button", name=button).click()


def test_single_sign_on_with_a_second_factor_and_a_note_that_outlives_its_session(
    provider, processes, window
):
    review = make.submitted()
    provider.knows("u-1", "supervisor@example.org")
    url = processes.serve("web", WORKBENCH_REQUIRE="oidc,totp", **provider.environment)
    page = window(url)
    # The provider's page asks the internet for a stylesheet.
    page.route(re.compile("^https://"), lambda route: route.abort())
    page.goto(review.get_absolute_url())
    assert_accessible(page)

    through_the_provider(page, "u-1")
    app = App(page.locator("#key").inner_text())
    enter(page, app.code(), "Finish setting up")
    expect(page.locator(".codes li")).to_have_count(10)
    recovery = page.locator(".codes li").first.inner_text()
    assert_accessible(page)
    page.get_by_role("link", name="Continue").click()
    page.get_by_label("Note (optional)").fill("Half a thought")
    Session.objects.all().delete()
    page.get_by_role("button", name="Approve", exact=True).click()

    through_the_provider(page, "u-1")
    enter(page, recovery, "Continue")
    expect(page.get_by_label("Note (optional)")).to_have_value("Half a thought")
    page.get_by_role("button", name="Approve", exact=True).click()
    expect(page.get_by_role("status").first).to_contain_text(re.compile("approved", re.I))
    page.goto("/accounts/")
    expect(page.get_by_text("9 recovery codes are left")).to_be_visible()
    assert_accessible(page)


def test_typing_keeps_a_session(processes, window):
    review = make.submitted()
    page = window(processes.serve("web"), "supervisor")
    page.goto(action_url("review.return", review))
    page.clock.set_system_time(time.time() + 60)

    with page.expect_response(lambda each: each.request.resource_type == "fetch") as told:
        page.locator("form textarea").first.fill("A long note")

    assert "active=" in told.value.header_value("Set-Cookie")


def test_the_language_switch_works_without_scripts(processes, window):
    page = window(processes.serve("web"), "supervisor", java_script_enabled=False)
    page.goto("/agreements/?q=x")
    page.get_by_role("button", name="한국어").click()
    expect(page.locator("html")).to_have_attribute("lang", "ko")
    assert page.url.endswith("/agreements/?q=x")
