"""The commands that a host types, start-up included, and the start of the demo."""

import os
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory

from django.core.management import get_commands

from benchmarks import agency
from benchmarks.results import Result, at_most, seconds, untimed

SIZE = "normal"
# In this order, since the last leaves the agency paused.
ARGUMENTS = {
    "status": [],
    "preflight": [],
    "sweep": [],
    "init": [],
    "invite": ["alder.2"],
    "pause": ["--reason", "A benchmark"],
}
# Timed here in another way, or by `files`, `journal` and `crowd`.
ELSEWHERE = {"demo", "import", "export", "process_upload", "verify", "serve", "web", "worker"}


def measure() -> Iterator[Result]:
    with TemporaryDirectory() as data:
        yield at_most("demo, until it first serves", _demo_seconds(Path(data)), "s", 10)
        yield at_most("demo, until it serves again", _demo_seconds(Path(data)), "s", 10)
    for name, arguments in ARGUMENTS.items():
        try:
            took, megabytes = agency.run(name, *arguments)
        except subprocess.CalledProcessError:
            yield untimed(name, "It did not succeed.")
        else:
            yield Result(name, took, "s", note=f"{megabytes:.0f} MB")
    ours = {name for name, app in get_commands().items() if app == "workbench.runtime"}
    for name in sorted(ours - ARGUMENTS.keys() - ELSEWHERE):
        yield untimed(name, "This benchmark has no arguments for it.")


def _demo_seconds(data: Path) -> float:
    port = agency.free_port()
    command = [sys.executable, "-m", "workbench", "demo", "--port", str(port)]
    own = os.environ | {"WORKBENCH_DATA": str(data), "DATABASE_URL": ""}
    with subprocess.Popen(command, env=own, stdout=subprocess.DEVNULL) as demo:
        try:
            return seconds(lambda: agency.wait_until(lambda: agency.answers(port), "it serves"))
        finally:
            demo.terminate()
