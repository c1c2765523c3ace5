"""`serve` and `demo` as real processes, each with a private cluster of its own."""

import json
import os
import signal
import socket
import stat
from http.client import HTTPConnection
from urllib.parse import urlsplit

import psycopg
import pytest
from playwright.sync_api import expect

from tests.support.browser import assert_accessible
from tests.support.installations import (
    data_of,
    family_of,
    frozen,
    is_running,
    new_machine,
    output,
    postgres_of,
)
from tests.support.processes import free_port, is_answering
from tests.support.races import PATIENCE_SECONDS, at_once, wait_until
from workbench.runtime.cluster import private_database

INIT = ("init", "--time-zone", "UTC", "--currency", "USD")


@pytest.fixture
def machine(tmp_path):
    with new_machine(tmp_path) as machine:
        yield machine


def start(machine, command, **environment):
    """With no WORKBENCH_URL. Gives the process and its URL once it has announced itself."""
    port = free_port()
    url = f"http://127.0.0.1:{port}"
    process = machine.start(command, "--port", port, **environment)
    wait_until(lambda: url in machine.log or process.poll() is not None)
    assert is_answering(url), machine.log
    return process, url


def get(url, path, **headers):
    link = HTTPConnection(urlsplit(url).netloc, timeout=PATIENCE_SECONDS)
    try:
        link.request("GET", path, headers={k.replace("_", "-"): v for k, v in headers.items()})
        response = link.getresponse()
        return response.status, response.headers, response.read().decode()
    finally:
        link.close()


def interrupt_leaves_nothing(machine, process):
    family = family_of(process.pid) + family_of(postgres_of(machine))
    process.send_signal(signal.SIGINT)
    assert process.wait(PATIENCE_SECONDS) == 0
    assert len(family) > 4
    assert [pid for pid in family if is_running(pid)] == []


@pytest.mark.slow
def test_serve_is_safe_with_no_settings_and_ctrl_c_leaves_nothing(machine):
    output(machine.run(*INIT))
    output(machine.run("import", "offices", "samples/offices.csv"))
    output(machine.run("import", "staff", "samples/staff.csv"))
    process, url = start(machine, "serve")

    link = output(machine.run("invite", "state.admin"))
    assert link.startswith(f"{url}/")
    assert "Set your password" in get(url, urlsplit(link).path)[2]
    assert get(url, "/reviews/")[1]["Location"] == "/accounts/login/?next=/reviews/"
    status, _, page = get(url, "/nowhere/")
    assert (status, "DEBUG" in page) == (404, False)
    assert get(url, "/accounts/login/", Host="elsewhere.example.org")[0] == 400
    # This address would be taken if it listened on every interface.
    socket.create_server(("127.0.0.2", urlsplit(url).port)).close()

    interrupt_leaves_nothing(machine, process)


@pytest.mark.slow
def test_serve_brings_a_killed_database_back_and_pages_say_so_meanwhile(machine):
    output(machine.run(*INIT))
    process, url = start(machine, "serve")
    at_once(*[lambda: get(url, "/healthz")] * 8)  # Fills the pool with connections to lose.
    killed = postgres_of(machine)

    with frozen(process):
        family = family_of(killed)
        os.kill(killed, signal.SIGKILL)
        wait_until(lambda: not any(map(is_running, family)))
        health, page = at_once(
            lambda: get(url, "/healthz"), lambda: get(url, "/", Cookie=f"sessionid={'a' * 32}")
        )
    assert (health[0], page[0]) == (503, 503)
    assert "The database is not answering" in page[2]

    wait_until(lambda: is_answering(url))
    assert postgres_of(machine) != killed
    assert "The database had stopped, and has been started again." in machine.log
    interrupt_leaves_nothing(machine, process)


def test_pages_are_served_behind_a_tls_proxy(processes):
    port = free_port()
    url = f"http://127.0.0.1:{port}"
    processes.start("web", "--port", port, WORKBENCH_URL="https://workbench.example.org")
    wait_until(lambda: is_answering(url))
    host = "workbench.example.org"

    status, headers, _ = get(url, "/accounts/login/", Host=host, X_Forwarded_Proto="https")
    assert status == 200
    assert "Secure" in headers["Set-Cookie"]
    assert "max-age" in headers["Strict-Transport-Security"]
    status, headers, _ = get(url, "/accounts/login/", Host=host, X_Forwarded_Proto="http")
    assert (status, headers["Location"]) == (301, f"https://{host}/accounts/login/")
    assert output(processes.run("invite", "admin")).startswith(f"https://{host}/")


@pytest.mark.slow
def test_the_demo_is_ready_to_use_mails_only_itself_and_keeps_what_is_done(machine, window, mail):
    process, url = start(machine, "demo", EMAIL_URL=mail.url)
    path = data_of(machine) / "demo.json"
    card = json.loads(path.read_text())
    assert (card["url"], stat.S_IMODE(path.stat().st_mode)) == (url, 0o600)
    assert "supervisor" in card["users"]
    assert output(machine.run("invite", "admin")).startswith(f"{url}/")

    page = window(url, "supervisor", password=card["password"])
    page.goto("/reviews/?tab=approval")
    waiting = page.get_by_role("rowheader").count()
    assert waiting >= 12
    page.get_by_role("rowheader").get_by_role("link").first.click()
    page.get_by_role("button", name="Approve", exact=True).click()
    page.get_by_role("link", name="Demo mailbox").click()
    wait_until(lambda: page.reload() and page.get_by_text("@example.org").count())
    assert_accessible(page)
    assert mail.received == []

    interrupt_leaves_nothing(machine, process)
    assert not path.exists()
    for command in ("init", "serve", "worker"):
        assert "This database holds the demo" in machine.run(command).stderr
    assert output(machine.run("status")).startswith("The gate is open.")

    _, url = start(machine, "demo")
    page = window(url, "supervisor", password=card["password"])
    page.goto("/reviews/?tab=approval")
    expect(page.get_by_role("rowheader")).to_have_count(waiting - 1)


def test_the_demo_refuses_a_real_installation(processes):
    before = output(processes.run("export", "staff"))
    refused = processes.run("demo", "--port", free_port())
    assert (refused.returncode, "holds a real installation" in refused.stderr) == (1, True)
    assert output(processes.run("export", "staff")) == before
    assert not data_of(processes).exists()


def test_the_demo_refuses_another_programs_database(machine, tmp_path):
    with private_database(tmp_path / "theirs") as url, psycopg.connect(url) as theirs:
        theirs.execute("CREATE TABLE orders ()")
        theirs.commit()
        refused = machine.run("demo", "--port", free_port(), DATABASE_URL=url)
        tables = theirs.execute("SELECT tablename FROM pg_tables WHERE schemaname = 'public'")
        assert tables.fetchall() == [("orders",)]
    assert "a database that is in use" in refused.stderr
