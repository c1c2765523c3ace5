import os
import signal
from pathlib import Path

import pytest
from django.conf import settings
from django.core.files.uploadedfile import SimpleUploadedFile
from playwright.sync_api import expect
from procrastinate.contrib.django.models import ProcrastinateJob

from reviews.agreements.models import Agreement
from tests.support import make
from tests.support.answers import answer
from tests.support.browser import assert_accessible
from tests.support.desk import Desk, text
from tests.support.files import SAMPLES
from tests.support.races import other_connection, wait_for_waiters, wait_until
from workbench.authority.models import Case, OfficeGrant
from workbench.imports.models import Upload
from workbench.imports.tasks import fail_abandoned_uploads, process
from workbench.journal.models import Entry

SAMPLE = (SAMPLES / "agreements.csv").read_bytes()

pytestmark = pytest.mark.usefixtures("staffed")


def send(content=SAMPLE, kind="agreements", payable_from="2027-01"):
    file = SimpleUploadedFile("caseload.csv", content)
    return Desk("admin").open("import.upload").send(kind=kind, file=file, payable_from=payable_from)


def processed():
    process(Upload.objects.get())
    return Desk("admin").read(Upload.objects.get())


def confirm():
    Desk("admin").do("import.confirm", Upload.objects.get())


def test_an_upload_is_previewed_then_imported_in_the_uploaders_name():
    send()
    preview = processed()
    assert "Import 7 rows" in preview
    assert "$2,966.25" in preview
    assert not Agreement.objects.exists()
    confirm()
    assert "What was imported" in processed()
    assert Agreement.objects.count() == 7
    assert Entry.objects.get(action="import.agreements").actor.username == "admin"


def test_agreements_need_the_first_month_to_pay():
    response = send(payable_from="")
    assert answer(response) == (422, "invalid")
    assert "Name the first month that the workbench pays." in text(response)


def test_a_bad_upload_lists_its_problems_and_cannot_be_confirmed():
    send(SAMPLE.replace(b"BIRCH", b"<b>OAK</b>", 1))
    page = processed()
    assert "There is no office with the code <b>OAK</b>." in page
    assert "Import 7 rows" not in page


def test_problems_are_told_in_the_uploaders_language(processes):
    desk = Desk("admin")
    desk.client.cookies[settings.LANGUAGE_COOKIE_NAME] = "ko"
    desk.do("import.upload", kind="offices", file=SimpleUploadedFile("offices.csv", b"\n"))
    processes.start("worker")
    wait_until(Upload.objects.filter(state="failed").exists)
    assert "비어 있습니다" in desk.read(Upload.objects.get())


def test_a_list_of_problems_that_was_cut_short_says_so():
    send(b"code,name,level,parent\n" + b"ELM,,county,R-N\n" * 101, kind="offices")
    page = processed()
    assert page.count("This cannot be blank.") == 100
    assert "there may be more" in page


def test_an_administrator_cannot_give_themselves_a_role_by_upload():
    rows = b"username,name,email,role,office\nadmin,Admin,admin@example.org,supervisor,STATE"
    send(rows, kind="staff")
    assert "another administrator can change your roles" in processed()


def pause():
    make.pause()
    return "The workbench is paused"


def revoke():
    held = OfficeGrant.objects.get(user__username="admin")
    Desk("admin2").do("grant.revoke", held.user, grant=held.pk, reason="Moved")
    return "This needs the administrator role"


def take_a_reference():
    make.agreement(reference="A-1002")
    return "A-1002 is already in the workbench"


@pytest.mark.parametrize("meanwhile", [pause, revoke, take_a_reference])
def test_a_confirmed_import_is_judged_again_when_it_runs(meanwhile):
    send()
    processed()
    confirm()
    told = meanwhile()
    process(Upload.objects.get())
    assert told in Upload.objects.get(state="failed").problems[0]["message"]
    assert not Case.objects.filter(reference="00123").exists()


def test_an_upload_whose_job_is_lost_is_given_up_and_one_that_waits_is_not():
    send()
    fail_abandoned_uploads(timestamp=0)
    assert Upload.objects.get().state == "checking"
    with other_connection() as other:
        other.execute(f"DELETE FROM {ProcrastinateJob._meta.db_table}")
    fail_abandoned_uploads(timestamp=0)
    assert "was interrupted" in Desk("admin").read(Upload.objects.get())


def test_a_child_that_is_killed_mid_import_leaves_nothing_and_the_page_says_so(processes):
    send()
    worker = processes.start("worker")
    wait_until(Upload.objects.filter(state="ready").exists)
    with other_connection() as other:
        other.execute(f"LOCK {Agreement._meta.db_table} IN SHARE MODE")
        confirm()
        wait_for_waiters(1)
        for children in Path(f"/proc/{worker.pid}/task").glob("*/children"):
            for child in children.read_text().split():
                os.kill(int(child), signal.SIGKILL)
    wait_until(Upload.objects.filter(state="failed").exists)
    assert "was interrupted" in Desk("admin").read(Upload.objects.get())
    assert not Case.objects.exists()


def test_a_workbook_goes_from_upload_to_import_in_the_browser(processes, window):
    page = window(processes.serve(), "admin")
    page.goto("/imports/")
    assert_accessible(page)
    page.get_by_role("radio", name="Agreements").check()
    page.get_by_label("File", exact=True).set_input_files(SAMPLES / "as-saved/workbook.xlsx")
    page.get_by_label("First month that the workbench pays").fill("2027-01")
    page.get_by_role("button", name="Upload and preview").click()
    button = page.get_by_role("button", name="Import 7 rows")
    expect(button).to_be_visible()
    assert_accessible(page)
    button.click()
    expect(page.get_by_role("heading", name="What was imported")).to_be_visible()
    assert Agreement.objects.count() == 7


def test_the_problems_fit_a_phone(processes, window):
    send(SAMPLE.replace(b"612.50", b"x" * 60).replace(b"BIRCH", b"OAK"))
    processed()
    page = window(processes.serve("web"), "admin")
    page.set_viewport_size({"width": 320, "height": 700})
    page.goto(Upload.objects.get().get_absolute_url())
    problems = page.get_by_role("list", name="Problems in the file")
    expect(problems.get_by_role("listitem").first).to_contain_text("Row 2 monthly_amount")
    assert problems.evaluate("list => list.scrollWidth <= list.clientWidth")
    assert page.evaluate("document.documentElement.scrollWidth") == 320
    assert_accessible(page)
