"""The small demo's year, as its visitors find it."""

import json
import re
import subprocess
import sys
from datetime import timedelta
from mailbox import Maildir

import psycopg
import pytest
from playwright.sync_api import expect

from tests.support.installations import data_of, new_machine, output
from tests.support.processes import ROOT, free_port
from tests.support.races import wait_until
from tests.workbench.demo.test_seeding import OUT_OF_ORDER
from workbench.audit.reports import REPORTS
from workbench.demo.calendar import today
from workbench.runtime.cluster import private_database

# For each user, things that their Home shows only if there is work for them.
WAITING = {
    "caseworker": ["#to-review [data-record]"],
    "supervisor": ["#to-approve [data-record]", "#weeks svg", "#tiles a[href$='reinstate']"],
    "regional": ["#tiles a[href$='passed_up']"],
    "finance": ["#tiles a.bad[href$='tab=blocked']", "#tiles a.warn[href*='adjustments']"],
    "release": ["#awaited a"],
    "admin": ["#administration a[href$='tab=new']"],
    "auditor": ["main a[href*='/reports/']"],
}
MAKE_ON_A_LEAP_DAY = """
import pathlib, sys, django, time_machine
django.setup()
from workbench.runtime import demo
with time_machine.travel("2028-02-29T15:00Z"):
    demo.prepare("small", pathlib.Path(sys.argv[1]))
"""
MONTHS_WITH = "SELECT count(DISTINCT date_trunc('month', at)) FROM journal_entry WHERE action = %s"
SENT = "SELECT message_id FROM deliveries_delivery WHERE channel = 'email' AND state = 'audited'"


@pytest.mark.slow
def test_every_home_and_every_report_has_something_to_show(tmp_path, window):
    with new_machine(tmp_path) as machine:
        process, path = machine.start("demo", "--port", free_port()), data_of(machine) / "demo.json"
        wait_until(lambda: path.exists() or process.poll() is not None)
        assert path.exists(), machine.log
        details = json.loads(path.read_text())
        for username, selectors in WAITING.items():
            page = window(details["url"], username, password=details["password"])
            for selector in selectors:
                expect(page.locator(selector).first, f"{username}: {selector}").to_be_visible()

        for slug in REPORTS:
            page.goto(f"/audit/reports/{slug}/")
            expect(page.locator("[data-record]").first, slug).to_be_visible()
        page.goto("/audit/stopped/?tab=all&q=NEW-0001")
        page.get_by_role("link", name="NEW-0001").click()
        expect(page.get_by_role("main")).to_contain_text("The child is in the hospital")
        day = today() - timedelta(days=200)
        page.goto(re.sub("why/.*", f"as-of/?on={day}", page.url))
        expect(page.locator("table.compare")).to_contain_text("$640.00")
        assert "No tampering was found." in output(machine.run("verify"))


@pytest.mark.slow
def test_a_year_that_ends_on_a_leap_day_is_in_order_and_sent_what_it_says(processes, tmp_path):
    with private_database(tmp_path / "demo") as url:
        command = [sys.executable, "-c", MAKE_ON_A_LEAP_DAY, tmp_path / "mail"]
        environment = processes.environment | {"DATABASE_URL": url}
        subprocess.run(command, env=environment, cwd=ROOT, check=True)
        assert "No tampering was found." in output(processes.run("verify", DATABASE_URL=url))
        with psycopg.connect(url) as demo:
            assert demo.execute(OUT_OF_ORDER).fetchone() == (0,)
            for action in ("batch.disburse", "review.submit"):
                assert demo.execute(MONTHS_WITH, [action]).fetchone()[0] >= 10
            sent = {message_id for (message_id,) in demo.execute(SENT)}
    assert len(sent) > 100
    assert sent <= {mail["Message-ID"].strip() for mail in Maildir(tmp_path / "mail")}
