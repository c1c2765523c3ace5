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
# These are timed by `files`, `journal` and `crowd`, or as a part of another command.
ELSEWHERE = {*"import export process_upload verify serve web worker finish_restore".split()}


def measure() -> Iterator[Result]:
    left = {name for name, app in get_commands().items() if app == "workbench.runtime"}
    with TemporaryDirectory() as folder:
        scratch = Path(folder)
        for when in ("first", "again"):
            took = _demo_seconds(scratch / "demo")
            yield at_most(f"demo, until it serves ({when})", took, "s", 10)
        for name, arguments in _command_lines(scratch).items():
            own = _elsewhere(scratch / "restored") if name in ("restore", "allow") else {}
            if name in left:
                left.remove(name)
                # Preflight rightly finds that this agency is not fit to go live.
                took, _peak = agency.run(name, *arguments, may_fail=name == "preflight", **own)
                yield Result(name, took, "s")
    for name in sorted(left - ELSEWHERE - {"demo"}):
        yield untimed(name, "This benchmark has no arguments for it.")


def _command_lines(scratch: Path) -> dict[str, list[str | Path]]:
    """Return the commands to time, in order. Only the last needs a pause."""
    document = scratch / "document.json"
    document.write_text('{"amount": "600"}')
    backup: list[str | Path] = [scratch / "backup", "--keys", scratch / "keys"]
    return {
        "status": [],
        "preflight": [],
        "sweep": [],
        "init": [],
        "seal": [],
        "fingerprint": ["--canonical", document],
        "invite": ["alder.2"],
        "backup": backup,
        "restore": backup,
        "allow": ["alder.2"],
        "pause": ["--reason", "A benchmark"],
        "appoint": ["birch.2"],
    }


def _elsewhere(data: Path) -> dict[str, str]:
    """Return the environment of another installation."""
    return {"WORKBENCH_DATA": str(data), "DATABASE_URL": ""}


def _demo_seconds(data: Path) -> float:
    port = agency.free_port()
    command = [sys.executable, "-m", "workbench", "demo", "--port", str(port)]
    own = os.environ | _elsewhere(data)
    with subprocess.Popen(command, env=own, stdout=subprocess.DEVNULL) as demo:
        try:
            return seconds(lambda: agency.wait_until(lambda: agency.answers(port), "it serves"))
        finally:
            demo.terminate()
