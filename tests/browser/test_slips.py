"""A press that was meant for one page decides nothing on the next."""

import pytest
from playwright.sync_api import expect

from reviews.agreements.models import Review
from tests.support import make

# The guard is an animation. Held at its start, it lasts however slow the machine is.
HOLD = "Animation.setPlaybackRate"


def approved(reviews):
    return [not Review.objects.get(pk=each.pk).is_open for each in reviews]


@pytest.fixture
def reviews(agency):
    return [make.submitted(make.agreement(renewal_due=make.day(days))) for days in (1, 2)]


def approve_the_first(processes, window, reviews, **options):
    """Return the page of the second review with its clock stopped, and a way to restart it."""
    page = window(processes.serve("web"), "supervisor", real_time=True, **options)
    page.goto(reviews[0].get_absolute_url())
    tools = page.context.new_cdp_session(page)
    page.get_by_role("button", name="Approve and next").hover()
    tools.send("Animation.enable")
    tools.send(HOLD, {"playbackRate": 0})
    page.get_by_role("button", name="Approve and next").click()
    page.wait_for_url(f"**{reviews[1].get_absolute_url()}*")
    return page, lambda: tools.send(HOLD, {"playbackRate": 1})


def middle_of(locator):
    box = locator.bounding_box()
    return box["x"] + box["width"] / 2, box["y"] + box["height"] / 2


@pytest.mark.parametrize("has_scripts", [True, False], ids=["scripts", "no-scripts"])
def test_the_second_press_of_a_slow_double_click_decides_nothing(
    processes, window, reviews, has_scripts
):
    page, go_on = approve_the_first(processes, window, reviews, java_script_enabled=has_scripts)
    page.mouse.click(*middle_of(page.get_by_role("button", name="Approve", exact=True)))
    if has_scripts:
        expect(page.get_by_role("alert")).to_contain_text("You pressed the button just as")
        expect(page.get_by_role("alert")).to_be_in_viewport()
    else:
        expect(page.get_by_role("button", name="Approve", exact=True)).to_have_css("opacity", "0.4")
    go_on()

    page.get_by_label("Note (optional)").fill("Seen")
    assert approved(reviews) == [True, False]
    page.get_by_role("button", name="Approve", exact=True).click()
    expect(page.get_by_role("status").first).to_contain_text(f"{reviews[1]} is approved")


def test_keys_that_run_ahead_or_are_held_decide_nothing(processes, window, reviews):
    page, go_on = approve_the_first(processes, window, reviews)
    for key in ("d", "Tab", "Enter"):
        page.keyboard.press(key)
    expect(page.get_by_text("You pressed the button just as")).to_be_visible()
    page.keyboard.down("Enter")
    go_on()
    approve = page.get_by_role("button", name="Approve", exact=True)
    approve.hover()  # It waits until the guard is over.
    page.keyboard.down("Enter")  # With no release between, this is the key repeating.
    page.keyboard.up("Enter")
    expect(approve).to_be_focused()
    assert approved(reviews) == [True, False]

    page.keyboard.press("Enter")
    expect(page.get_by_role("status").first).to_contain_text(f"{reviews[1]} is approved")


def test_a_double_click_that_began_on_another_page_decides_nothing_however_slow(
    processes, window, reviews
):
    page = window(processes.serve("web"), "supervisor")
    page.goto(reviews[0].get_absolute_url())
    page.get_by_role("button", name="Approve", exact=True).hover()
    page.mouse.down(click_count=2)
    page.mouse.up(click_count=2)
    expect(page.get_by_text("You pressed the button just as")).to_be_visible()
    assert approved(reviews) == [False, False]


def test_a_key_that_is_held_a_little_long_sends_the_form_and_does_not_deny_it(
    processes, window, reviews
):
    page = window(processes.serve("web"), "supervisor")
    page.goto(reviews[0].get_absolute_url())
    approve = page.get_by_role("button", name="Approve", exact=True)
    approve.hover()  # It waits until the guard is over.
    approve.focus()
    page.keyboard.down("Space")
    page.keyboard.down("Space")
    expect(page.get_by_text("You pressed the button just as")).to_be_hidden()
    page.keyboard.up("Space")
    expect(page.get_by_role("status").first).to_contain_text(f"{reviews[0]} is approved")
