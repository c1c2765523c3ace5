"""The main job, as the people of a new installation do it."""

import re
from datetime import UTC, datetime

import pytest
from playwright.sync_api import expect

from deliveries.codes import DeliveryState
from tests.support.browser import assert_accessible, sign_in
from tests.support.installations import output
from tests.support.processes import ROOT
from tests.support.races import wait_until

PASSWORD = "seven herons wade slowly"
EVIDENCE = {"name": "visit.txt", "mimeType": "text/plain", "buffer": b"All is well."}


@pytest.fixture
def machine(migrated_machine):
    return migrated_machine


class Person:
    """Someone at a browser. With scripts on, axe checks each page that they stop to look at."""

    def __init__(self, page, has_scripts):
        self.page, self.has_scripts = page, has_scripts

    def look(self):
        if self.has_scripts:
            assert_accessible(self.page)

    def follow(self, name):
        self.page.get_by_role("link", name=name, exact=True).first.click()

    def press(self, name):
        self.page.get_by_role("button", name=name, exact=True).click()
        self.page.wait_for_load_state()

    def fill(self, label, text):
        self.page.get_by_label(label, exact=True).fill(text)

    def sees(self, text):
        expect(self.page.get_by_role("main")).to_contain_text(text)
        self.look()

    def waits_for(self, role, name):
        """With scripts the page changes by itself. Without, they reload it."""
        awaited = self.page.get_by_role(role, name=name).first
        if not self.has_scripts:
            wait_until(lambda: self.page.goto(self.page.url) and awaited.count())
        expect(awaited).to_be_visible()
        self.look()

    def open_renewal(self, reference):
        self.page.goto("/reviews/?tab=open&kind=renewal")
        self.look()
        self.follow(reference)
        self.sees("Renewal")


@pytest.mark.parametrize("has_scripts", [True, False], ids=["scripts", "no-scripts"])
def test_from_import_to_a_notice_sent_once_and_through_a_pause(machine, window, mail, has_scripts):
    output(machine.run("init", "--time-zone", "UTC", "--currency", "USD"))
    output(machine.run("import", "offices", "samples/offices.csv"))
    output(machine.run("import", "staff", "samples/staff.csv"))
    url = machine.serve(EMAIL_URL=mail.url, WORKBENCH_FROM_EMAIL="notices@example.org")

    def invited(username):
        person = Person(window(url, java_script_enabled=has_scripts), has_scripts)
        person.page.goto(output(machine.run("invite", username)))
        person.fill("New password", PASSWORD)
        person.fill("New password again", PASSWORD)
        person.press("Set password")
        sign_in(person.page, username, PASSWORD)
        person.look()
        return person

    admin, worker, lead, release = map(
        invited, ["state.admin", "alder.worker", "alder.lead", "state.release"]
    )

    admin.follow("Imports")
    admin.page.get_by_role("radio", name="Agreements").check()
    admin.page.get_by_label("File", exact=True).set_input_files(ROOT / "samples/agreements.csv")
    admin.fill("First month that the workbench pays", f"{datetime.now(UTC):%Y-%m}")
    admin.press("Upload and preview")
    admin.waits_for("heading", "What would be imported")
    admin.press("Import 7 rows")
    admin.waits_for("heading", "What was imported")

    worker.open_renewal("00123")
    worker.page.get_by_role("radio", name="Continued", exact=True).check()
    worker.page.get_by_label("Evidence files").set_input_files(EVIDENCE)
    worker.press("Submit findings")
    worker.sees("Awaiting approval")

    lead.follow("Reviews")
    lead.follow("00123")
    lead.sees("Your decision")
    with lead.page.expect_download() as download:
        lead.follow("visit.txt")
    assert download.value.path().read_bytes() == EVIDENCE["buffer"]
    lead.press("Approve")
    lead.sees("Review approved")
    lead.follow("Notices")
    lead.sees("In rehearsal")
    assert mail.received == []

    worker.open_renewal("A-1002")
    worker.page.get_by_role("radio", name="Continued", exact=True).check()
    worker.press("Submit findings")
    lead.open_renewal("A-1002")
    lead.press("Approve")
    lead.follow("Núñez, María")
    lead.follow("Change contact details")
    lead.fill("Email address or Telegram chat", "rehearsal@example.org")
    lead.press("Change contact details")
    lead.follow("Mark as a test recipient")
    lead.page.get_by_label("Send waiting notices to the new details").check()
    lead.press("Mark as a test recipient")
    lead.sees("is a test recipient")
    lead.follow("Notices")
    lead.waits_for("cell", str(DeliveryState.AUDITED.label))

    admin.follow("Notices")
    admin.page.get_by_role("link", name=re.compile(r"Go live\s*: Email")).click()
    admin.sees(re.compile("1 notice is waiting|2 notices are waiting"))
    admin.fill("How you tested it", "A test message arrived.")
    admin.press("Go live")
    admin.sees("Email is live")

    lead.page.goto("/deliveries/?q=00123")
    lead.waits_for("cell", str(DeliveryState.AUDITED.label))
    lead.follow("00123")
    lead.sees("renee@example.org")
    lead.follow("History")
    lead.sees("Review approved")

    worker.open_renewal("A-1003")
    worker.page.get_by_role("radio", name="Continued", exact=True).check()
    worker.fill("What you found", "Typed before the pause.")
    release.follow("Cutover")
    release.follow("Pause the workbench")
    release.fill("Reason", "Moving to new servers")
    release.press("Pause the workbench")
    release.sees("Everything has stopped")
    worker.press("Submit findings")
    worker.sees("Nothing was done")
    expect(worker.page.get_by_label("What you found")).to_have_value("Typed before the pause.")
    lead.follow("Agreements")
    lead.sees("Moving to new servers")

    release.follow("Resume")
    release.press("Resume")
    release.sees("The workbench is open again")
    # No form outlives a pause, so it is shown once more against the record as it now is.
    worker.press("Submit findings")
    worker.sees("paused or resumed after you opened this form")
    worker.press("Submit findings")
    worker.sees("Awaiting approval")
    worker.sees("Typed before the pause.")

    machine.started[0].terminate()
    machine.started[0].wait()
    # B-2001 has lapsed, so its caregiver is warned too if the worker looks during this test.
    rehearsed, message = (each for each in mail.received if "kim@example.org" not in each["To"])
    assert "rehearsal@example.org" in rehearsed["To"]
    assert "renee@example.org" in message["To"]
    assert "Zoë Sample" in message.get_body().get_content()
