"""The workbench away from its checkout."""

import subprocess
import sys
import tomllib
from pathlib import Path

from tests.support.installations import output
from tests.support.processes import ROOT, free_port, is_answering
from tests.support.races import PATIENCE_SECONDS, wait_until

SLOW_AND_SELDOM_NEEDED = {"aiohttp", "rich", "xlsxwriter"}


def test_the_wheel_is_told_of_every_package_and_leaves_out_no_file():
    """Hatchling takes every file of each package that is listed, unless git ignores it."""
    build = tomllib.loads((ROOT / "pyproject.toml").read_text())["tool"]["hatch"]["build"]
    packages = {path.parent.name for path in ROOT.glob("*/__init__.py")}
    packages -= {"benchmarks", "drill", "tests"}
    assert set(build["targets"]["wheel"].pop("packages")) == packages
    assert build == {"targets": {"wheel": {}}}, "Any other option may leave files out."

    patterns = [line.rstrip("/") for line in (ROOT / ".gitignore").read_text().split()]
    ignored = {
        path.name for name in packages for each in patterns for path in (ROOT / name).rglob(each)
    }
    assert ignored <= {"__pycache__"}


def test_serve_runs_no_module_that_lies_in_the_working_directory(processes, tmp_path):
    (tmp_path / "queue.py").write_text("raise SystemExit('The wrong module ran.')")
    port = free_port()
    installed = Path(sys.executable).with_name("workbench")
    server = subprocess.Popen(
        [installed, "serve", "--port", str(port)], cwd=tmp_path, env=processes.environment
    )
    processes.started.append(server)
    wait_until(lambda: is_answering(f"http://127.0.0.1:{port}") or server.poll() is not None)
    assert server.poll() is None


def test_a_web_process_loads_no_slow_library_that_it_does_not_use(processes):
    program = "import sys, workbench.config.asgi, workbench.config.urls; print(*sys.modules)"
    loaded = subprocess.run(
        [sys.executable, "-c", program],
        cwd=ROOT,
        env=processes.environment,
        capture_output=True,
        text=True,
        timeout=PATIENCE_SECONDS,
    )
    assert not SLOW_AND_SELDOM_NEEDED.intersection(output(loaded).split())
