import json
from datetime import timedelta

from django.utils import timezone
from playwright.sync_api import expect

from tests.support import make, snapshot
from tests.support.browser import assert_accessible
from tests.support.desk import Desk, text
from tests.support.seals import as_owner, entries, sealed


def test_a_seal_saved_in_the_browser_shows_a_later_cut(processes, window, tmp_path):
    sealed()
    first, _last = entries(2)
    sealed()
    page, kept = window(processes.serve("web"), "auditor"), tmp_path / "kept.json"
    page.goto("/audit/seals/")
    assert_accessible(page)
    with page.expect_download() as download:
        page.get_by_role("link", name="Save the latest seal").click()
    download.value.save_as(kept)
    page.get_by_role("link", name="2", exact=True).click()
    expect(page.get_by_role("heading", name="Seal 2")).to_be_visible()
    assert_accessible(page)

    assert "still holds the saved seal 2" in processes.run("verify", "--seal", kept).stdout
    as_owner(f"DELETE FROM journal_entry WHERE id >= {first}", "DELETE FROM seals_seal")
    ran = processes.run("verify", "--seal", kept)
    assert (ran.returncode, ran.stderr) == (1, "Verification failed. Faults found: 1.\n")
    assert ran.stdout.startswith("The journal was cut short")


def test_the_page_warns_when_sealing_has_stopped(agency, time_machine):
    sealed()
    assert "not sealed yet" not in Desk("auditor").read("/audit/seals/")
    time_machine.move_to(timezone.now() + timedelta(minutes=6))
    assert "not sealed yet" in Desk("auditor").read("/audit/seals/")
    sealed()
    assert "not sealed yet" not in Desk("auditor").read("/audit/seals/")


def test_the_page_says_when_the_journal_was_last_verified_and_what_was_found(processes):
    def page():
        return Desk("auditor").read("/audit/seals/")

    first, _last = entries(2)
    sealed()
    assert "The history has not been verified" in page()

    processes.run("verify")
    assert "last verified on" in page()
    assert "could not tell whether the newest entries were removed" in page()

    as_owner(f"DELETE FROM journal_entry WHERE id = {first}")
    processes.run("verify")
    assert f"found 1 problem Entry {first} was removed." in page()
    assert "no tampering was found" not in page()

    as_owner("UPDATE seals_verification SET faults = 0, findings = '{}'")
    assert "was altered or forged" in page()
    assert "no tampering was found" not in page()


def test_verify_works_on_a_read_only_connection_and_says_that_it_stored_nothing(processes):
    processes.environment["DATABASE_URL"] += "&options=-cdefault_transaction_read_only%3Don"
    ran = processes.run("verify")
    assert (ran.returncode, "No tampering was found." in ran.stdout) == (0, True)
    assert "did not store this result" in ran.stderr


def test_an_altered_seal_is_never_offered_for_saving(agency):
    sealed()
    desk = Desk("auditor")
    sealed()
    assert "/audit/seals/2/file/" in desk.get("/audit/seals/").text
    as_owner("UPDATE seals_seal SET through = 1 WHERE number = 2")
    assert "/audit/seals/1/file/" in desk.get("/audit/seals/").text
    assert "Altered" in desk.read("/audit/seals/2/")
    assert "no use as evidence" in text(desk.get("/audit/seals/2/file/"))


def test_the_command_line_seals_and_verifies_during_a_pause_and_changes_no_record(
    processes, tmp_path
):
    make.agreement()
    make.pause()
    kept = tmp_path / "kept.json"
    kept.write_text(processes.run("seal").stdout)
    assert json.loads(kept.read_text())["mac"] in processes.run("seal", "--list").stdout
    before = snapshot.contents(leaving_out={"seals_verification"})
    ran = processes.run("verify", "--json", "--seal", kept)
    report = json.loads(ran.stdout)
    assert (ran.returncode, ran.stderr) == (0, "")
    assert (report["clean"], report["unsealed"], report["records"]) == (True, 0, 2)
    assert snapshot.contents(leaving_out={"seals_verification"}) == before


def test_a_file_that_is_no_seal_is_named(processes, tmp_path):
    path = tmp_path / "kept.json"
    missing = processes.run("verify", "--seal", path)
    assert missing.stderr == f"Cannot read {path}: No such file or directory.\n"
    path.write_bytes(b"\xff\x00")
    unreadable = processes.run("verify", "--seal", path)
    assert unreadable.stderr == f"Cannot use {path}. This is not a saved seal.\n"
    assert missing.returncode == unreadable.returncode == 1
