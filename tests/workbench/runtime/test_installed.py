"""The workbench away from its checkout."""

import json
import shutil
import subprocess
import sys
from pathlib import Path
from urllib.request import Request, urlopen

import pytest

from cutover.inventory import builds
from tests.support.installations import output
from tests.support.processes import ROOT, free_port, is_answering
from tests.support.races import PATIENCE_SECONDS, wait_until

SLOW_AND_SELDOM_NEEDED = {"aiohttp", "rich", "xlsxwriter"}
NOT_SHIPPED = {"benchmarks", "drill", "tests"}
PIP = [sys.executable, "-m", "pip"]
OFFLINE = ["--no-deps", "--no-index", "--no-build-isolation", "--no-cache-dir"]


def run(*command, **options):
    return output(subprocess.run(command, capture_output=True, text=True, **options))


def wheel(tmp_path):
    run(*PIP, "wheel", *OFFLINE, "--wheel-dir", tmp_path, ROOT)
    return next(tmp_path.glob("*.whl"))


def git_url(tmp_path):
    """A new repository of the files as they are, whether or not they have been committed."""
    repository = tmp_path / "repository"
    for name in (*builds.PACKAGES, *builds.ASSET_FOLDERS):
        shutil.copytree(ROOT / name, repository / name)
    for name in ("pyproject.toml", "README.md", ".gitignore"):
        shutil.copy(ROOT / name, repository)
    git = ["git", "-C", repository, "-c", "user.name=Test", "-c", "user.email=test@example.org"]
    run(*git, "init")
    run(*git, "add", ".")
    run(*git, "commit", "--no-gpg-sign", "--message", "Everything")
    return f"git+{repository.as_uri()}"


def fetch(url, **headers):
    with urlopen(Request(url, headers=headers), timeout=PATIENCE_SECONDS) as response:
        return response.read()


def start_installed(program, command, processes, cwd):
    port = free_port()
    url = f"http://127.0.0.1:{port}"
    server = subprocess.Popen(
        [program, command, "--port", str(port)], cwd=cwd, env=processes.environment
    )
    processes.started.append(server)
    wait_until(lambda: is_answering(url) or server.poll() is not None)
    assert server.poll() is None
    return url


@pytest.mark.slow
@pytest.mark.parametrize("source", [wheel, git_url])
def test_an_install_is_the_same_build_and_serves_pages_assets_and_korean(
    source, processes, tmp_path
):
    site = tmp_path / "site-packages"
    run(*PIP, "install", *OFFLINE, "--no-compile", "--target", site, source(tmp_path))

    packages = {path.parent.name for path in ROOT.glob("*/__init__.py")} - NOT_SHIPPED
    installed = {path.name for path in site.iterdir() if path.suffix != ".dist-info"}
    assert installed == {*packages, "bin"}

    processes.environment["PYTHONPATH"] = str(site)
    program, elsewhere = site / "bin/workbench", {"cwd": tmp_path, "env": processes.environment}
    assets = run(sys.executable, "-c", "import workbench; print(workbench.ASSETS)", **elsewhere)
    assert Path(assets) == site / "workbench"
    assert json.loads(run(program, "status", "--json", **elsewhere))["build"] == builds.current()

    url = start_installed(program, "web", processes, tmp_path)
    assert "Sign in" in fetch(f"{url}/accounts/login/").decode()
    assert "로그인" in fetch(f"{url}/accounts/login/", **{"Accept-Language": "ko"}).decode()
    static = [path for path in (ROOT / "static").rglob("*") if path.is_file()]
    assert {".css", ".js", ".svg"} <= {path.suffix for path in static}
    for path in static:
        assert fetch(f"{url}/{path.relative_to(ROOT)}") == path.read_bytes()


def test_serve_runs_no_module_that_lies_in_the_working_directory(processes, tmp_path):
    (tmp_path / "queue.py").write_text("raise SystemExit('The wrong module ran.')")
    installed = Path(sys.executable).with_name("workbench")
    assert is_answering(start_installed(installed, "serve", processes, tmp_path))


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
