"""A web and a worker process, while their database is stopped, killed and frozen."""

import json
import os
import signal
from contextlib import contextmanager
from urllib.error import HTTPError
from urllib.request import ProxyHandler, Request, build_opener

import psycopg
import pytest

from tests.support.installations import (
    data_of,
    family_of,
    is_running,
    new_machine,
    output,
    postgres_of,
)
from tests.support.processes import is_answering
from tests.support.races import PATIENCE_SECONDS, at_once, wait_until
from workbench.runtime import cluster

# More than there are threads, so that some of them are still queued when the loss is noticed.
VISITORS = 12


@pytest.fixture(scope="module")
def running(tmp_path_factory):
    with (
        new_machine(tmp_path_factory.mktemp("outages")) as machine,
        cluster.private_database(data_of(machine)) as database,
    ):
        output(machine.run("init", "--time-zone", "UTC", "--currency", "USD"))
        machine.start("worker")
        yield machine, machine.serve("web"), database


@contextmanager
def ended(machine, by):
    family = family_of(postgres_of(machine))
    os.kill(family[0], by)
    wait_until(lambda: not any(map(is_running, family)))
    try:
        yield
    finally:
        cluster.restart_if_stopped(data_of(machine))


@contextmanager
def frozen(machine):
    os.kill(postmaster := postgres_of(machine), signal.SIGSTOP)
    family = family_of(postmaster)
    try:
        for pid in family:
            os.kill(pid, signal.SIGSTOP)
        yield
    finally:
        for pid in reversed(family):
            os.kill(pid, signal.SIGCONT)


OUTAGES = {
    "stopped": lambda machine: ended(machine, signal.SIGINT),
    "killed": lambda machine: ended(machine, signal.SIGKILL),
    "frozen": frozen,
}


def get(url, **headers):
    request = Request(url, headers={"Cookie": f"sessionid={'a' * 32}", **headers})
    try:
        response = build_opener(ProxyHandler({})).open(request, timeout=PATIENCE_SECONDS)
    except HTTPError as refusal:
        response = refusal
    with response:
        return response.status, response.headers, response.read().decode()


def run_a_job(database):
    with psycopg.connect(database, autocommit=True) as link:
        (job,) = link.execute(
            "INSERT INTO procrastinate_jobs (queue_name, task_name, args) VALUES"
            " ('default', 'workbench.authority.tasks.tidy', '{\"timestamp\": 0}') RETURNING id"
        ).fetchone()
        # Only a job that succeeded is deleted.
        waiting = "SELECT FROM procrastinate_jobs WHERE id = %s"
        wait_until(lambda: not link.execute(waiting, [job]).rowcount)


@pytest.mark.slow
@pytest.mark.parametrize("outage", OUTAGES)
def test_everything_says_so_and_then_recovers_without_a_restart(running, outage):
    machine, url, database = running

    with OUTAGES[outage](machine):
        for status, headers, page in at_once(*[lambda: get(f"{url}/reviews/")] * VISITORS):
            assert (status, headers["Retry-After"]) == (503, "5")
            assert "The database is not answering" in page
        assert get(f"{url}/healthz")[0] == 503
        assert get(f"{url}/static/css/workbench.css")[0] == 200
        assert 'lang="ko"' in get(url, **{"Accept-Language": "ko"})[2]
        status, headers, problem = get(f"{url}/api/v2/gate")
        assert (status, headers["Content-Type"]) == (503, "application/problem+json")
        assert json.loads(problem)["type"].endswith("unavailable")

    wait_until(lambda: is_answering(url))
    assert "Sign in" in get(f"{url}/reviews/")[2]
    run_a_job(database)
    assert [process.poll() for process in machine.started] == [None, None]
