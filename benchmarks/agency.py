"""The installation that a benchmark runs on, and the processes that it starts."""

import os
import socket
import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

from django.db import connection

from workbench.authority import policy
from workbench.imports.importer import Options
from workbench.site import installation
from workbench.site.demo.acting import import_rows
from workbench.site.demo.caseload import SIZES
from workbench.site.demo.seeding import seed

PASSWORD = "a benchmark's password"
SEED = 4711  # Not the demo's, nor one that the product was tuned on.
TIME_ZONE = "America/New_York"
PATIENCE_SECONDS = 120


def make(size: str) -> None:
    """A demo agency of that size, or with "empty", a new installation."""
    installation.migrate()
    installation.install(policy.default_text(time_zone=TIME_ZONE, currency="USD"))
    if size != "empty":
        seed(SIZES[size], password=PASSWORD, seed=SEED)
        _add_state_supervisor()
        settle()


def _add_state_supervisor() -> None:
    """The demo has none, and nobody else can take a supervisor's actions on the whole state."""
    row = {"username": "lead", "name": "State Supervisor", "email": "lead@example.org"}
    import_rows("staff", [row | {"role": "supervisor", "office": "STATE"}], Options())


def settle() -> None:
    """Leave the tables as autovacuum would in time, so that it does not run mid-measurement."""
    with connection.cursor() as cursor:
        cursor.execute("VACUUM ANALYZE")


def free_port() -> int:
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return int(probe.getsockname()[1])


@contextmanager
def running(*arguments: str, **environment: str) -> Iterator["subprocess.Popen[bytes]"]:
    """A `workbench` command, until the block ends."""
    command = [sys.executable, "-m", "workbench", *arguments]
    with subprocess.Popen(command, env=os.environ | environment) as process:
        try:
            yield process
        finally:
            process.terminate()


def peak_megabytes(pid: int) -> float:
    status = Path(f"/proc/{pid}/status").read_text()
    return int(status.partition("VmHWM:")[2].split()[0]) / 1024


def wait_until(happened: Callable[[], object], what: str, *, every: float = 0.1) -> None:
    give_up = time.monotonic() + PATIENCE_SECONDS
    while not happened():
        if time.monotonic() > give_up:
            raise TimeoutError(f"Gave up waiting until {what}.")
        time.sleep(every)
