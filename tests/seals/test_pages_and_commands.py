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


def test_an_altered_seal_is_never_offered_for_saving(agency):
    sealed()
    desk = Desk("auditor")
    sealed()
    assert "/audit/seals/2/file/" in desk.get("/audit/seals/").text
    as_owner("UPDATE seals_seal SET through = 1 WHERE number = 2")
    assert "/audit/seals/1/file/" in desk.get("/audit/seals/").text
    assert "Altered" in desk.read("/audit/seals/2/")
    assert "no use as evidence" in text(desk.get("/audit/seals/2/file/"))


def test_the_command_line_seals_and_verifies_during_a_pause_and_verify_only_reads(
    processes, tmp_path
):
    make.agreement()
    make.pause()
    kept = tmp_path / "kept.json"
    kept.write_text(processes.run("seal").stdout)
    assert json.loads(kept.read_text())["mac"] in processes.run("seal", "--list").stdout
    before = snapshot.contents()
    ran = processes.run("verify", "--json", "--seal", kept)
    report = json.loads(ran.stdout)
    assert (ran.returncode, ran.stderr) == (0, "")
    assert (report["clean"], report["unsealed"], report["records"]) == (True, 0, 2)
    assert snapshot.contents() == before


def test_a_file_that_is_no_seal_is_named(processes, tmp_path):
    path = tmp_path / "kept.json"
    missing = processes.run("verify", "--seal", path)
    assert missing.stderr == f"Cannot read {path}: No such file or directory.\n"
    path.write_bytes(b"\xff\x00")
    unreadable = processes.run("verify", "--seal", path)
    assert unreadable.stderr == f"Cannot use {path}. This is not a saved seal.\n"
    assert missing.returncode == unreadable.returncode == 1
