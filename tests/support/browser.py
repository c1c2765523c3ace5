"""The machine's own Chromium, driven by Playwright."""

import os
import shutil

import pytest
from axe_playwright_python.sync_playwright import Axe
from playwright.sync_api import expect, sync_playwright

from tests.support.cast import PASSWORD

PATIENCE_MS = 30_000


@pytest.fixture(scope="module")
def chromium():
    program = shutil.which("chromium") or shutil.which("chromium-browser")
    assert program, "Chromium is not on PATH. scripts/test installs it."
    expect.set_options(timeout=PATIENCE_MS)
    # Playwright keeps an event loop on this thread, which Django would take for async code.
    os.environ["DJANGO_ALLOW_ASYNC_UNSAFE"] = "1"
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program)
    del os.environ["DJANGO_ALLOW_ASYNC_UNSAFE"]


@pytest.fixture
def window(chromium):
    """Opens a browser window, signed in if a username is given. A script error fails the test."""
    contexts, errors = [], []

    def window(url, username=None, *, password=PASSWORD, **options):
        context = chromium.new_context(base_url=url, **options)
        context.set_default_timeout(PATIENCE_MS)
        contexts.append(context)
        page = context.new_page()
        page.on("pageerror", lambda error: errors.append(str(error)))
        page.on("console", lambda m: "Content Security" in m.text and errors.append(m.text))
        if username:
            page.goto("/accounts/login/")
            sign_in(page, username, password)
        return page

    yield window
    for context in contexts:
        context.close()
    assert errors == []


def sign_in(page, username, password):
    page.get_by_label("Username").fill(username)
    page.get_by_label("Password").fill(password)
    page.get_by_role("button", name="Sign in").click()
    expect(page.get_by_role("button", name="Sign out", include_hidden=True)).to_be_attached()


def assert_accessible(page):
    found = Axe().run(page)
    assert found.violations_count == 0, f"{page.url}\n{found.generate_report()}"
