"""Installing and starting the programs in `benchmarks/peers`."""

import json
import os
import subprocess
import sys
import venv
from collections.abc import Iterator
from contextlib import contextmanager
from importlib import metadata
from pathlib import Path
from tempfile import TemporaryDirectory
from uuid import uuid4

import psycopg
from psycopg.conninfo import make_conninfo

from workbench.runtime.cluster import private_database

HOME = Path(__file__).parents[1] / ".venv-peers"
PYTHON = HOME / "bin/python"
REQUIREMENTS = Path(__file__).parent / "peers/requirements.txt"


def install() -> None:
    wanted, installed = f"{sys.version}\n{REQUIREMENTS.read_text()}", HOME / ".installed"
    if installed.exists() and installed.read_text() == wanted:
        return
    print(f"Installing the peers into {HOME.name}", flush=True)
    venv.create(HOME, clear=True, symlinks=True)
    pip = [sys.executable, "-m", "pip", "--python", str(PYTHON), "--disable-pip-version-check"]
    subprocess.run([*pip, "install", "--quiet", "-r", REQUIREMENTS], check=True)
    installed.write_text(wanted)


def named(package: str) -> str:
    """Return a peer's name with the version that is installed."""
    folders = [str(path) for path in HOME.glob("lib/*/site-packages")]
    (found,) = metadata.distributions(name=package, path=folders)
    return f"{package} {found.version}"


class Server:
    """The peers' own PostgreSQL, which has the same settings as ours."""

    def __init__(self, url: str) -> None:
        self.url = url

    def new_database(self) -> str:
        name = f"peer_{uuid4().hex}"
        with psycopg.connect(self.url, autocommit=True) as connection:
            connection.execute(f"CREATE DATABASE {name}")
        return make_conninfo(self.url, dbname=name)


@contextmanager
def server() -> Iterator[Server]:
    install()
    with TemporaryDirectory() as scratch, private_database(Path(scratch)) as url:
        yield Server(url)


class Peer:
    """A peer's process. One that serves pages times each piece of work that it is asked for."""

    def __init__(self, process: "subprocess.Popen[str]") -> None:
        self.process = process

    def milliseconds(self, work: str) -> float:
        assert self.process.stdin
        assert self.process.stdout
        print(work, file=self.process.stdin, flush=True)
        if not (answer := self.process.stdout.readline()):
            raise RuntimeError(f"A peer failed at {work!r}.")
        return float(answer)


@contextmanager
def running(program: str, database: str, **orders: object) -> Iterator[Peer]:
    """Run a peer's `main` with these arguments, and kill it when the block ends."""
    own = {k: v for k, v in os.environ.items() if k != "DJANGO_SETTINGS_MODULE"}
    command = [str(PYTHON), "-m", "benchmarks.peers", program, json.dumps(orders)]
    pipe = subprocess.PIPE
    with subprocess.Popen(
        command, env=own | {"PEER_DATABASE": database}, stdin=pipe, stdout=pipe, text=True
    ) as process:
        try:
            yield Peer(process)
        finally:
            process.kill()
