"""The foundation's pages and their error states, in light, in dark and on a phone."""

import pytest

from tests.support import cast, make
from tests.support.browser import assert_accessible
from tests.support.desk import action_url
from workbench.journal.models import Entry
from workbench.people import invitations

# Colour and width are independent, so two passes cover them. The main job covers light and wide.
LOOKS = {
    "dark": {"color_scheme": "dark"},
    "phone": {"viewport": {"width": 375, "height": 700}},
}


def check(page):
    page.wait_for_load_state()
    assert_accessible(page)
    assert page.evaluate("document.documentElement.scrollWidth <= innerWidth"), page.url


def visit(page, *targets):
    for target in targets:
        page.goto(target if isinstance(target, str) else target.get_absolute_url())
        check(page)


def send_refused(page, button):
    page.get_by_role("button", name=button, exact=True).click()
    page.get_by_role("alert").wait_for()
    check(page)


@pytest.fixture(params=LOOKS)
def open_as(request, processes, window):
    url = processes.serve("web")
    return lambda username=None: window(url, username, **LOOKS[request.param])


def test_casework_pages(open_as):
    notice, waiting, blank = make.notice(), make.submitted(), make.review()
    page = open_as("supervisor")
    visit(page, "/", "/reviews/", "/agreements/", "/agreements/?q=nobody", "/deliveries/")
    visit(page, "/audit/", f"/audit/{Entry.objects.latest('pk').pk}/", "/reviews/0/")
    visit(page, waiting.agreement, notice, notice.recipient, waiting)
    page.keyboard.press("?")
    check(page)

    page = open_as("caseworker")
    page.goto(blank.get_absolute_url())
    send_refused(page, "Submit findings")
    make.pause()
    send_refused(page, "Submit findings")


def test_administration_and_sign_in_pages(open_as):
    page = open_as()
    visit(page, "/accounts/invitation/used/", "/accounts/login/")
    send_refused(page, "Sign in")
    visit(page, f"/accounts/invitation/{invitations.invite('finance')}/")
    send_refused(page, "Set password")
    page.context.clear_cookies()
    page.get_by_role("button", name="Set password").click()
    page.get_by_role("heading", name="That form can no longer be sent").wait_for()
    check(page)

    page, someone = open_as("admin"), cast.person("dual")
    visit(page, "/people/", someone, action_url("cutover.pause"), "/imports/")
    send_refused(page, "Upload and preview")
    page.goto(action_url("grant.revoke", someone))
    send_refused(page, "Take away a role")
    visit(open_as("release"), "/cutover/", make.pause(), "/cutover/")
