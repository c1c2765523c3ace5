"""The machine's own Chromium, driven by Playwright."""

import asyncio
import shutil

import pytest
from axe_playwright_python.sync_playwright import Axe
from django.conf import settings
from django.db import connection
from playwright.sync_api import expect, sync_playwright

from tests.support import cast
from tests.support.desk import new_session

PATIENCE_MS = 30_000
# The headless shell takes a third of the time of the whole browser.
PROGRAMS = ("chromium-headless-shell", "chromium", "chromium-browser")


@pytest.fixture(scope="session")
def launched():
    """Yield the browser, and the event loop that Playwright keeps on this thread."""
    program = next(filter(None, map(shutil.which, PROGRAMS)), None)
    assert program, "Chromium is not on PATH. scripts/test installs it."
    expect.set_options(timeout=PATIENCE_MS)
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=program, args=["--disable-gpu"])
        loop = asyncio.get_running_loop()
        asyncio._set_running_loop(None)
        yield browser, loop
        asyncio._set_running_loop(loop)


@pytest.fixture
def chromium(launched, monkeypatch):
    """Playwright's loop counts as running only during this test, so that others can run theirs."""
    browser, loop = launched
    # Django would take the loop for async code.
    monkeypatch.setenv("DJANGO_ALLOW_ASYNC_UNSAFE", "1")
    asyncio._set_running_loop(loop)
    yield browser
    connection.close()  # Django keeps another connection for as long as a loop is running.
    asyncio._set_running_loop(None)


@pytest.fixture
def window(chromium):
    """Opens a browser window, signed in if a username is given. A script error fails the test.

    A new form's buttons ignore presses for a second, which is cut short unless `real_time` is set.
    """
    contexts, errors = [], []

    def window(url, username=None, *, password=None, real_time=False, **options):
        context = chromium.new_context(base_url=url, reduced_motion="reduce", **options)
        context.set_default_timeout(PATIENCE_MS)
        contexts.append(context)
        page = context.new_page()
        page.on("pageerror", lambda error: errors.append(str(error)))
        page.on("console", lambda m: "Content Security" in m.text and errors.append(m.text))
        if not real_time:
            tools = context.new_cdp_session(page)
            tools.send("Animation.enable")
            tools.send("Animation.setPlaybackRate", {"playbackRate": 1000})
        if password:
            page.goto("/accounts/login/")
            sign_in(page, username, password)
        elif username:
            key = new_session(cast.person(username))
            context.add_cookies([{"name": settings.SESSION_COOKIE_NAME, "value": key, "url": url}])
            page.goto("/")
        return page

    yield window
    for context in contexts:
        context.close()
    assert errors == [], errors


def sign_in(page, username, password):
    page.get_by_label("Username").fill(username)
    page.get_by_label("Password").fill(password)
    page.get_by_role("button", name="Sign in").click()
    expect(page.get_by_role("button", name="Sign out", include_hidden=True)).to_be_attached()


def assert_accessible(page):
    found = Axe().run(page)
    assert found.violations_count == 0, f"{page.url}\n{found.generate_report()}"
