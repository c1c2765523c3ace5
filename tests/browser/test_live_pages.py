"""Open pages follow what others do, without getting in their reader's way."""

import re

import pytest
from django.contrib.sessions.models import Session
from playwright.sync_api import expect

from reviews.agreements.models import Review
from tests.support import make
from tests.support.browser import sign_in
from tests.support.cast import PASSWORD
from tests.support.desk import action_url
from tests.support.races import wait_until

PHONE = {"width": 375, "height": 700}


@pytest.fixture
def url(processes):
    return processes.serve("web")


def watch(page, path):
    page.goto(path)
    expect(page.locator("body[data-connected]")).to_be_attached()
    page.evaluate("window.wasNeverReloaded = true")
    return page


def rows(page):
    return page.get_by_role("rowheader")


def offer(page):
    return page.get_by_role("link", name="This list has changed")


def test_the_ledger_follows_a_notice_until_it_is_sent(processes, window, mail):
    page = watch(window(processes.serve(EMAIL_URL=mail.url), "supervisor"), "/deliveries/")
    notice = make.notice()
    row = page.get_by_role("row", name=notice.case.reference)
    expect(row).to_contain_text(notice.get_state_display())
    make.live()
    wait_until(lambda: notice.refresh_from_db() or notice.state == "audited")
    expect(row).to_contain_text(notice.get_state_display())
    assert page.evaluate("window.wasNeverReloaded")


def test_a_change_during_a_slow_refresh_is_not_lost(url, window):
    page, held = window(url, "supervisor"), []
    watch(page, "/deliveries/")

    def hold_the_first(route):
        if held or route.request.headers.get("hx-target") != "list":
            route.continue_()
        else:
            held.append((route, route.fetch()))

    page.route("**/deliveries/", hold_the_first)
    make.notice()
    wait_until(lambda: page.title() and held)
    make.notice()
    make.pause()  # Its banner shows that the page has had every hint.
    expect(page.get_by_text("The workbench is paused.")).to_be_visible()
    route, answer = held[0]
    route.fulfill(response=answer)
    expect(rows(page)).to_have_count(2)


@pytest.mark.parametrize("size", [{"width": 1280, "height": 720}, PHONE], ids=["desk", "phone"])
def test_the_queue_offers_a_refresh_and_never_moves_rows(url, window, size):
    first = make.submitted()
    page = watch(window(url, "supervisor", viewport=size), "/reviews/")
    place = rows(page).bounding_box()
    expect(offer(page)).to_be_hidden()

    make.submitted(make.agreement(renewal_due=make.day(1)))
    expect(offer(page)).to_be_visible()
    expect(rows(page)).to_have_text([first.agreement.case.reference])
    assert rows(page).bounding_box() == place
    offer(page).click()
    expect(rows(page)).to_have_count(2)


def test_a_pause_shows_in_other_windows_and_the_cutover_page_follows(url, window):
    queue = watch(window(url, "supervisor"), "/reviews/")
    room = watch(window(url, "release"), "/cutover/")
    release = make.pause("Moving to new servers")
    expect(queue.get_by_text("Moving to new servers")).to_be_visible()
    expect(room.get_by_role("heading", name="Paused", exact=True)).to_be_visible()
    expect(room.get_by_role("link", name="Resume")).to_be_visible()

    make.resume(release)
    expect(queue.get_by_text("Moving to new servers")).to_be_hidden()
    expect(room.get_by_role("heading", name="Open", exact=True)).to_be_visible()
    assert queue.evaluate("window.wasNeverReloaded")
    assert room.evaluate("window.wasNeverReloaded")


def test_a_page_without_its_socket_polls(url, window):
    page = window(url, "supervisor")
    page.clock.install()
    page.add_init_script("window.WebSocket = class { static OPEN = 1; readyState = 3 }")
    page.goto("/reviews/")
    make.pause("Moving to new servers")
    page.clock.run_for(10_000)
    expect(page.get_by_text("Moving to new servers")).to_be_visible()


def test_a_page_catches_up_after_the_server_restarts(url, window, processes):
    page = watch(window(url, "supervisor"), "/reviews/")
    processes.started[0].terminate()
    processes.started[0].wait()
    make.submitted()
    processes.start("web", "--port", url.rpartition(":")[2])
    expect(offer(page)).to_be_visible()
    expect(page.locator("body[data-connected]")).to_be_attached()


def test_signing_out_in_another_tab_takes_pages_away_but_not_unsent_typing(url, window):
    review = make.submitted()
    page = window(url, "supervisor")
    reading = watch(page.context.new_page(), "/reviews/?tab=open")
    typing = watch(page.context.new_page(), review.get_absolute_url())
    typing.get_by_label("Note (optional)").fill("Half a thought")

    with typing.expect_response(lambda response: "hx-redirect" in response.headers):
        page.get_by_role("button", name="Sign out").click()
    expect(reading.get_by_role("heading", name="Sign in")).to_be_visible()
    sign_in(reading, "supervisor", PASSWORD)
    expect(reading).to_have_url(f"{url}/reviews/?tab=open")
    expect(typing.locator("body[data-connected]")).to_have_count(0)
    expect(typing.get_by_label("Note (optional)")).to_have_value("Half a thought")


def test_approving_after_the_session_ran_out_returns_to_the_review_unwritten(url, window):
    review = make.submitted()
    page = watch(window(url, "supervisor"), review.get_absolute_url())
    page.get_by_label("Note (optional)").fill("Agreed")
    Session.objects.update(expire_date="2000-01-01T00:00Z")
    page.get_by_role("button", name="Approve", exact=True).click()

    expect(page.get_by_role("navigation")).to_have_count(0)
    sign_in(page, "supervisor", PASSWORD)
    expect(page.get_by_role("heading", level=1)).to_contain_text(review.agreement.case.subject)
    assert Review.objects.get(pk=review.pk).awaits_approval
    page.get_by_role("button", name="Approve", exact=True).click()
    expect(page.get_by_role("status").first).to_contain_text(re.compile("approved", re.I))
    assert not Review.objects.get(pk=review.pk).is_open


def test_a_preview_after_the_session_ran_out_does_not_take_the_typing_away(url, window):
    page = watch(window(url, "supervisor"), action_url("agreement.suspend", make.agreement()))
    Session.objects.update(expire_date="2000-01-01T00:00Z")
    with page.expect_response(lambda response: "/preview/" in response.url):
        page.get_by_label("Note (optional)").fill("Half a thought")

    page.get_by_role("button", name="Suspend").click()
    sign_in(page, "supervisor", PASSWORD)
    expect(page.get_by_label("Note (optional)")).to_have_value("Half a thought")


def test_a_half_typed_date_is_pointed_out_and_never_sent_as_a_blank(url, window):
    page = watch(window(url, "caseworker"), make.review().get_absolute_url())
    page.get_by_label("Continued with changes").check()
    day = page.locator("[name=effective_on]")
    day.press_sequentially("02")
    page.get_by_role("button", name="Submit findings").click()
    expect(day).to_be_focused()
    expect(page.get_by_role("alert")).to_have_count(0)
