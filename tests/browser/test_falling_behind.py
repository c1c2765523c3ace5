"""An open page does not go on showing what is no longer true, or no longer its reader's to see."""

import re

import pytest
from playwright.sync_api import expect

from tests.browser.test_live_pages import PHONE, rows, watch
from tests.support import cast, lifecycle, make
from tests.support.browser import assert_accessible
from tests.support.desk import Desk, action_url
from workbench.people.queries import grants_of

NOTE = "Half a thought"


@pytest.fixture
def url(processes):
    return processes.serve("web")


def main(page):
    return page.get_by_role("main")


def revoke(username, role):
    person = cast.person(username)
    held = grants_of(person).get(permission__codename=role)
    Desk("admin").do("grant.revoke", person, grant=held.pk, reason="They moved.")


@pytest.mark.parametrize("size", [{"width": 1280, "height": 400}, PHONE], ids=["desk", "phone"])
def test_the_pause_banner_is_in_view_on_a_scrolled_page(url, window, size):
    make.agreements(20)
    page = watch(window(url, "supervisor", viewport=size), "/agreements/")
    rows(page).last.scroll_into_view_if_needed()
    make.pause()
    expect(page.get_by_text("The workbench is paused.")).to_be_in_viewport()
    assert page.evaluate("scrollY") > 0
    assert_accessible(page)


def test_no_page_says_paused_after_the_resume(url, window):
    review = make.submitted()
    sending = watch(window(url, "supervisor"), review.get_absolute_url())
    sending.get_by_label("Note (optional)").fill(NOTE)
    release = make.pause()
    sending.get_by_role("button", name="Approve", exact=True).click()
    paths = [review.get_absolute_url(), review.agreement.get_absolute_url(), "/sweeps/"]
    reading = [watch(sending.context.new_page(), path) for path in paths]
    pages = [sending, *reading, watch(window(url, "release"), "/")]
    for page in pages:
        expect(page.locator(".content")).to_contain_text("paused", ignore_case=True)

    make.resume(release)

    expect(reading[0].get_by_role("button", name="Approve", exact=True)).to_be_visible()
    for page in pages:
        expect(main(page)).not_to_contain_text(re.compile("(?<!not )paused", re.IGNORECASE))
    expect(sending.get_by_label("Note (optional)")).to_have_value(NOTE)


def test_home_follows_its_counts_and_its_lists(url, window):
    page = watch(window(url, "supervisor"), "/")
    review = make.submitted()
    expect(page.get_by_role("link", name="1 Awaiting approval")).to_be_visible()
    expect(main(page)).to_contain_text(review.agreement.case.reference)
    Desk("admin").do("person.disable", cast.person("caseworker"), reason="They left.")
    expect(page.get_by_role("link", name="Reviews with no caseworker")).to_be_visible()
    Desk("supervisor2").do("review.approve", review)
    expect(main(page)).to_contain_text("Nothing is waiting for you.")
    assert page.evaluate("window.wasNeverReloaded")


def test_home_catches_up_with_what_no_hint_announces(url, window):
    review = make.review()
    page = window(url, "supervisor")
    page.clock.install()
    watch(page, "/")
    with make.past_the_guards():
        type(review).objects.filter(pk=review.pk).update(due_on=make.day(-1))
    page.clock.run_for(61_000)
    expect(page.get_by_role("link", name="1 Overdue")).to_be_visible()


def lose_the_role(agreement):
    revoke("supervisor", "supervisor")


def be_disabled(agreement):
    Desk("admin").do("person.disable", cast.person("supervisor"), reason="They left.")


def be_shut_out(agreement):
    Desk("supervisor2").do("agreement.restrict", agreement, people=[], note="They are related.")


def see_it_move(agreement):
    code = "agreement.transfer"
    Desk("regional").do(code, agreement, **lifecycle.answers_to(code))


@pytest.mark.parametrize("lose_sight", [lose_the_role, be_disabled, be_shut_out, see_it_move])
def test_a_case_leaves_every_open_page_of_someone_who_may_no_longer_see_it(url, window, lose_sight):
    review = make.submitted()
    case = review.agreement.case
    typing = watch(window(url, "supervisor"), review.get_absolute_url())
    typing.get_by_label("Note (optional)").fill(NOTE)
    paths = ["/", "/reviews/", f"/search/?q={case.reference}", review.get_absolute_url()]
    paths.append(action_url("agreement.suspend", review.agreement))
    pages = [typing, *(watch(typing.context.new_page(), path) for path in paths)]
    pages[2].locator("[name=ids]").check()

    lose_sight(review.agreement)

    for page in pages:
        expect(main(page)).not_to_contain_text(case.subject)
        assert case.subject not in page.title()
    expect(typing.get_by_label("Note (optional)")).to_have_value(NOTE)


def test_a_list_without_its_socket_is_emptied_by_a_revocation_too(url, window):
    make.submitted()
    page = window(url, "dual")
    page.clock.install()
    page.add_init_script("window.WebSocket = class { static OPEN = 1; readyState = 3 }")
    page.goto("/reviews/?tab=open")
    expect(rows(page).first).to_be_visible()
    revoke("dual", "auditor")
    page.clock.run_for(10_000)
    expect(rows(page)).to_have_count(0)


def test_chosen_files_survive_a_refusal_without_scripts(url, window):
    page = window(url, "caseworker", java_script_enabled=False)
    page.goto(make.review().get_absolute_url())
    evidence = {"name": "visit.txt", "mimeType": "text/plain", "buffer": b"All is well."}
    page.get_by_label("Evidence files").set_input_files(evidence)
    page.get_by_role("button", name="Submit findings").click()
    expect(page.get_by_label("visit.txt")).to_be_checked()
    page.get_by_role("radio", name="Continued", exact=True).check()
    page.get_by_role("button", name="Submit findings").click()
    expect(page.get_by_role("link", name="visit.txt")).to_be_visible()
