"""One installation, as its host sees it: a database, commands and processes."""

import asyncio
import os
import signal
import socket
import subprocess
import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass, field
from pathlib import Path

from workbench.runtime import cluster

WORKBENCH = (sys.executable, "-m", "workbench")


class CommandFailed(Exception):
    pass


def free_port() -> int:
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return int(probe.getsockname()[1])


@dataclass
class Installation:
    directory: Path
    source: Path  # The tree whose code it runs.
    database_url: str
    settings: dict[str, str] = field(default_factory=dict)
    processes: list["Process"] = field(default_factory=list)

    @property
    def environment(self) -> dict[str, str]:
        ours = ("WORKBENCH_", "DJANGO_", "EMAIL_URL")
        inherited = {k: v for k, v in os.environ.items() if not k.startswith(ours)}
        own = {"WORKBENCH_DATA": str(self.directory), "DATABASE_URL": self.database_url}
        return inherited | own | {"PYTHONPATH": str(self.source)} | self.settings

    @property
    def urls(self) -> list[str]:
        return [f"http://127.0.0.1:{each.port}" for each in self.processes if each.port]

    async def run(self, *arguments: object) -> str:
        command = await asyncio.create_subprocess_exec(
            *WORKBENCH,
            *map(str, arguments),
            env=self.environment,
            cwd=self.source,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
        )
        try:
            said, complaint = await command.communicate()
        finally:
            with suppress(ProcessLookupError):
                command.kill()
        if command.returncode:
            raise CommandFailed((said + complaint).decode())
        return said.decode()

    def start(self, role: str) -> None:
        self.processes.append(Process(self, role, free_port() if role == "web" else None))

    def crash_database(self) -> None:
        """As a power cut would, but for what the kernel has not yet written."""
        server = int((self.directory / "postgres/postmaster.pid").read_text().split()[0])
        os.kill(server, signal.SIGSTOP)  # So that it starts no child meanwhile.
        children = Path(f"/proc/{server}/task/{server}/children").read_text().split()
        for pid in (server, *map(int, children)):
            with suppress(ProcessLookupError):
                os.kill(pid, signal.SIGKILL)

    async def revive_database(self) -> None:
        while not await asyncio.to_thread(cluster.restart_if_stopped, self.directory):
            await asyncio.sleep(0.1)


class Process:
    def __init__(self, installation: Installation, role: str, port: int | None) -> None:
        self.installation, self.role, self.port = installation, role, port
        self.troubled = asyncio.Lock()  # One fault at a time has it.
        self.start()

    def start(self) -> None:
        installation = self.installation
        address = ("--port", str(self.port)) if self.port else ()
        with (installation.directory.with_suffix(".log")).open("a") as log:
            self.running = subprocess.Popen(
                [*WORKBENCH, self.role, *address],
                env=installation.environment,
                cwd=installation.source,
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
            )

    def kill(self) -> None:
        self.running.kill()
        self.running.wait()

    def supervise(self) -> None:
        """One that starts while the database is down gives up, and a host would try again."""
        if not self.troubled.locked() and self.running.poll() is not None:
            self.start()


@contextmanager
def installed(directory: Path, source: Path) -> Iterator[Installation]:
    with ExitStack() as stack:
        url = stack.enter_context(cluster.private_database(directory))
        installation = Installation(directory, source, url)
        try:
            yield installation
        finally:
            for process in installation.processes:
                process.kill()
