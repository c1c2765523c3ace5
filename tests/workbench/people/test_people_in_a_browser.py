import re

from playwright.sync_api import expect

from tests.matrix.policies import proposal
from tests.support import cast, make
from tests.support.browser import assert_accessible, sign_in
from tests.support.desk import action_url
from tests.support.races import wait_until
from tests.support.sweep import office

PASSWORD = "a different long password"


def press(page, name, role="button"):
    assert_accessible(page)
    page.get_by_role(role, name=name, exact=True).click()
    page.wait_for_load_state()


def test_someone_is_added_works_and_is_put_out_the_moment_that_they_are_disabled(processes, window):
    url, reference = processes.serve("web"), str(make.agreement())
    admin, starter, sockets = window(url, "admin"), window(url), []
    admin.goto("/people/")
    press(admin, "Add a person", "link")
    admin.get_by_label("Name", exact=True).fill("New Starter")
    admin.get_by_label("Username").fill("new")
    admin.get_by_label("Email").fill("new@example.org")
    admin.get_by_label("Supervisor").check()
    admin.get_by_label("Office", exact=True).select_option(label="Alder County (ALDER)")
    press(admin, "Add a person")
    press(admin, "Make a password link", "link")
    press(admin, "Make a password link")

    starter.goto(re.search("/accounts/.*", admin.get_by_label("Copy it now").input_value())[0])
    starter.get_by_label("New password", exact=True).fill(PASSWORD)
    starter.get_by_label("New password again").fill(PASSWORD)
    starter.get_by_role("button", name="Set password").click()
    sign_in(starter, "new", PASSWORD)
    starter.on("websocket", lambda socket: sockets.append(socket))
    starter.goto("/agreements/")
    expect(starter.locator("body[data-connected]")).to_contain_text(reference)

    press(admin, "Back to New Starter", "link")
    press(admin, "Disable account", "link")
    admin.get_by_label("Reason").fill("Left")
    press(admin, "Disable account")

    expect(starter).to_have_url(re.compile("/accounts/login/"))
    expect(starter.locator("body")).not_to_contain_text(reference)
    wait_until(lambda: starter.wait_for_timeout(20) or sockets[-1].is_closed())


def test_the_pages_of_offices_and_the_policy_are_accessible(processes, window):
    make.agreement()
    version = proposal("grace_days = 30", "grace_days = 3").get_absolute_url()
    page = window(processes.serve("web"), "admin")
    for path in (
        "/",
        "/offices/",
        office("R-N").get_absolute_url(),
        action_url("office.close", office("BIRCH")),
        action_url("person.disable", cast.person("caseworker")),
        action_url("policy.propose"),
        version,
        f"{version}notices/",
    ):
        assert page.goto(path).ok
        assert_accessible(page)
