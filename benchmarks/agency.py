"""The installation that a benchmark runs on, and the processes that it starts."""

import math
import os
import re
import socket
import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager, nullcontext, suppress
from http.client import HTTPConnection
from pathlib import Path
from unittest.mock import patch

from django.contrib.auth.hashers import make_password
from django.db import connection
from django.db.models import Count

from benchmarks.history import writing
from benchmarks.history.tables import without_indexes_or_keys
from reviews.agreements.models import Review
from reviews.casework.queries import OPEN
from workbench.authority import policy
from workbench.demo import payer, seeding
from workbench.demo.acting import import_rows
from workbench.demo.caseload import SIZES, Size
from workbench.imports.importer import Options
from workbench.installation import installing

PASSWORD = "a benchmark's password"
SEED = 4711  # Not the demo's, nor one that the product was tuned on.
TIME_ZONE = "America/New_York"
# It stands in for the two larger sizes, and is made in the same way.
TRIAL = Size(regions=2, counties=6, caseworkers=2, agreements=2100)
# How many journal entries of earlier years each agreement has, on average.
ENTRIES_EACH = 20
# Who stands for the largest county, and for the state.
PEOPLE = {
    "county": ["supervisor", "caseworker", "supervisor2"],
    "state": ["auditor", "lead", "finance", "finance2", "admin", "release", "release2"],
}


def make(size: str) -> None:
    """Make a demo agency of that size or, given "empty", a new installation."""
    installing.migrate()
    installing.install(policy.default_text(time_zone=TIME_ZONE, currency="USD"))
    if size != "empty":
        chosen = TRIAL if size == "trial" else SIZES[size]
        import_with_history(chosen, 0 if size == "small" else ENTRIES_EACH * chosen.agreements)
        # A large demo leaves its payments to the worker, which would then disturb every timing.
        with patch.object(seeding, "MOST_AGREEMENTS", math.inf):
            seeding.add_casework(seed=SEED, hashed_password=make_password(PASSWORD))
        payer.seed()
        _add_state_supervisor()
        settle()


def import_with_history(size: Size, entries: int) -> None:
    with without_indexes_or_keys() if entries else nullcontext():
        seeding.import_caseload(size, seed=SEED, progress=lambda done, total: None)
        if entries:
            writing.write(entries, seed=SEED)


def _add_state_supervisor() -> None:
    """Add a state supervisor, whom the demo lacks, to take actions on the whole state."""
    row = {"username": "lead", "name": "State Supervisor", "email": "lead@example.org"}
    import_rows("staff", [row | {"role": "supervisor", "office": "STATE"}], Options())


def settle() -> None:
    """Leave the tables as autovacuum would in time, so that it does not run mid-measurement."""
    with connection.cursor() as cursor:
        cursor.execute("VACUUM ANALYZE")


def open_reviews() -> list[int]:
    """Return each office's number of open reviews, largest first. That county is the one timed."""
    offices = Review.objects.filter(OPEN).values_list("agreement__case__office__code")
    codes, counts = zip(*offices.annotate(many=Count("pk")).order_by("-many"), strict=True)
    assert codes[0] == "ALDER"
    return list(counts)


def free_port() -> int:
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return int(probe.getsockname()[1])


@contextmanager
def running(*arguments: str, **environment: str) -> Iterator["subprocess.Popen[bytes]"]:
    """Run a `workbench` command until the block ends."""
    command = [sys.executable, "-m", "workbench", *arguments]
    with subprocess.Popen(command, env=os.environ | environment) as process:
        try:
            yield process
        finally:
            process.terminate()


def run(*arguments: str | Path, may_fail: bool = False, **environment: str) -> tuple[float, float]:
    """Run a `workbench` command, and return its seconds and its peak memory in MB."""
    start = time.perf_counter()
    command: list[str | Path] = [sys.executable, "-m", "workbench", *arguments]
    # The peak that wait4 reports would be at least this process's size, which a child inherits.
    peak = 0.0
    with subprocess.Popen(
        command, env=os.environ | environment, stdout=subprocess.DEVNULL
    ) as process:
        while process.poll() is None:
            peak = max(peak, peak_megabytes(process.pid))
            time.sleep(0.01)
    if process.returncode and not may_fail:
        raise subprocess.CalledProcessError(process.returncode, command)
    return time.perf_counter() - start, peak


def answers(port: int) -> bool:
    """Return whether a web process is serving on this port yet."""
    with suppress(OSError), closing(HTTPConnection("127.0.0.1", port)) as web:
        web.request("GET", "/healthz")
        return web.getresponse().status == 200
    return False


def peak_megabytes(pid: int) -> float:
    """Return a process's peak memory, or zero if it has ended."""
    peak = re.search(r"VmHWM:\s*(\d+)", Path(f"/proc/{pid}/status").read_text())
    return int(peak[1]) / 1024 if peak else 0


def wait_until(
    happened: Callable[[], object], what: str, *, every: float = 0.1, patience: float = 120
) -> None:
    give_up = time.monotonic() + patience
    while not happened():
        if time.monotonic() > give_up:
            raise TimeoutError(f"Gave up waiting until {what}.")
        time.sleep(every)
