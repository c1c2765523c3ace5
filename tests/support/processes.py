"""The `workbench` command, as real processes."""

import os
import socket
import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory
from urllib.request import urlopen

from tests.support.forking import Forked
from tests.support.races import PATIENCE_SECONDS, wait_until

ROOT = Path(__file__).parents[2]
WORKBENCH = [sys.executable, "-m", "workbench"]


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]


def is_answering(url):
    try:
        with urlopen(f"{url}/healthz", timeout=5) as response:
            return response.status == 200
    except OSError:
        return False


class Processes:
    def __init__(self, environment, directory, *, forks=False):
        self.forks = forks
        self.environment = environment
        self.log_path = directory / "processes.log"
        self.started = []

    def __enter__(self):
        return self

    def __exit__(self, *failure):
        for process in self.started:
            process.terminate()
        for process in self.started:
            try:
                process.wait(PATIENCE_SECONDS)
            finally:
                process.kill()
        print(self.log)

    @property
    def log(self):
        return self.log_path.read_text() if self.log_path.exists() else ""

    def run(self, *arguments, typed="", **environment):
        with TemporaryDirectory() as folder:
            streams = stdin, stdout, stderr = [Path(folder, n) for n in ("in", "out", "errors")]
            stdin.write_text(typed)
            process = self._spawn(arguments, environment, streams)
            try:
                status = process.wait(3 * PATIENCE_SECONDS)
            finally:
                process.kill()
            return subprocess.CompletedProcess(
                arguments, status, stdout.read_text(), stderr.read_text()
            )

    def start(self, *arguments, **environment):
        process = self._spawn(arguments, environment, [os.devnull, self.log_path, self.log_path])
        self.started.append(process)
        return process

    def serve(self, command="serve", **environment):
        """Start `serve` or `web`, and give its URL once it answers."""
        port = free_port()
        url = f"http://127.0.0.1:{port}"
        process = self.start(command, "--port", port, WORKBENCH_URL=url, **environment)
        wait_until(lambda: is_answering(url) or process.poll() is not None)
        assert process.poll() is None, self.log
        return url

    def _spawn(self, arguments, environment, streams):
        arguments, options = [*map(str, arguments)], {"env": self.environment | environment}
        if self.forks:
            return Forked(arguments, cwd=ROOT, streams=streams, **options)
        with open(streams[0]) as stdin, open(streams[1], "a") as out, open(streams[2], "a") as err:
            return subprocess.Popen(
                [*WORKBENCH, *arguments], cwd=ROOT, stdin=stdin, stdout=out, stderr=err, **options
            )
