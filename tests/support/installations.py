"""Installations of a test's own, in which the command line runs the private cluster."""

import os
import signal
from contextlib import contextmanager, suppress
from pathlib import Path

from tests.support.processes import Processes


@contextmanager
def new_machine(directory, *, forks=False):
    """Runs commands with no settings but the data directory, which does not exist yet."""
    environment = {
        name: value
        for name, value in os.environ.items()
        if not name.startswith(("WORKBENCH_", "DJANGO_"))
    }
    environment["WORKBENCH_DATA"] = str(directory / "data")
    with Processes(environment, directory, forks=forks) as machine:
        yield machine


def data_of(machine):
    return Path(machine.environment["WORKBENCH_DATA"])


def output(finished):
    assert finished.returncode == 0, finished.stderr
    return finished.stdout.strip()


def postgres_of(machine):
    return int((data_of(machine) / "postgres/postmaster.pid").read_text().split()[0])


def family_of(pid):
    """A process and its descendants."""
    family = [pid]
    with suppress(FileNotFoundError, ProcessLookupError):
        for child in Path(f"/proc/{pid}/task/{pid}/children").read_text().split():
            family += family_of(int(child))
    return family


def is_running(pid):
    try:
        return Path(f"/proc/{pid}/stat").read_text().rpartition(") ")[2][0] not in "ZX"
    except (FileNotFoundError, ProcessLookupError):
        return False


@contextmanager
def frozen(process):
    process.send_signal(signal.SIGSTOP)
    try:
        yield
    finally:
        process.send_signal(signal.SIGCONT)
