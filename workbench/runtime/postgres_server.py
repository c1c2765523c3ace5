"""These functions create, start and stop one PostgreSQL cluster. Only one caller may run at once.

Every server process inherits a lock on the cluster's directory. That lock says whether a server is
alive; the pid file cannot, because it outlives a crash and process ids are reused.
"""

import fcntl
import os
import pwd
import re
import shutil
import signal
import socket
import stat
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import IO, Any, NamedTuple

from workbench.runtime.postgres_programs import ClusterError, program

DATABASE = "workbench"
ROLE = "workbench"
PORT = 5432
SOCKET_NAME = f".s.PGSQL.{PORT}"
# Not TMPDIR: a socket's path holds only about 100 bytes.
SOCKET_PARENT = Path("/tmp")
SOCKET_PREFIX = "workbench-db-"
CTYPE = "en_US.UTF-8" if sys.platform == "darwin" else "C.UTF-8"
TIMEOUT_SECONDS = 30
POLL_SECONDS = 0.01

SETTINGS = """
listen_addresses = ''
fsync = on
jit = off
shared_buffers = 256MB
work_mem = 16MB
random_page_cost = 1.1
max_wal_size = 2GB
timezone = 'UTC'
log_checkpoints = off
"""


class PidFile(NamedTuple):
    pid: int
    socket_directory: Path
    status: str


def create(cluster: Path) -> None:
    """Build the cluster aside and rename it, so that it exists whole or not at all."""
    prefix = f"{cluster.name}.new-"
    for abandoned in cluster.parent.glob(f"{prefix}*"):
        shutil.rmtree(abandoned, ignore_errors=True)
    draft = Path(tempfile.mkdtemp(prefix=prefix, dir=cluster.parent))
    try:
        _chown_from_root(draft)
        with tempfile.TemporaryFile(dir=cluster.parent) as log:
            if not _initialize(draft, log):
                raise ClusterError(f"The database could not be created: {_reason(log, 0)}.")
        draft.rename(cluster)
    finally:
        shutil.rmtree(draft, ignore_errors=True)
    with _opened(cluster.parent) as parent:
        os.fsync(parent)


def ensure_running(cluster: Path) -> Path:
    """Start the server unless it is running, and return the directory of its socket."""
    if sockets := _wait_until_ready(cluster):
        return sockets
    with _log_path(cluster).open("a+b") as log:
        offset = log.tell()
        _launch(cluster, log)
        if sockets := _wait_until_ready(cluster):
            return sockets
        raise ClusterError(f"The database could not start: {_reason(log, offset)}.")


def stop(cluster: Path) -> None:
    signalled = False
    for pid_file in _while_alive(cluster):
        if pid_file and not signalled:
            with suppress(ProcessLookupError):
                os.kill(pid_file.pid, signal.SIGINT)
            signalled = True
    for sockets in _socket_directories(cluster):
        shutil.rmtree(sockets, ignore_errors=True)


def _initialize(draft: Path, log: IO[bytes]) -> bool:
    # Byte-order collation keeps indexes valid when the C library is upgraded.
    locale = ["--encoding=UTF8", "--locale=C", f"--lc-ctype={CTYPE}"]
    # Only the owner can reach the socket, so the directory's mode is the authentication.
    access = [f"--username={ROLE}", "--auth-local=trust", "--auth-host=reject"]
    if not _run([program("initdb"), *locale, *access], draft, log):
        return False
    with (draft / "postgresql.conf").open("a") as configuration:
        configuration.write(SETTINGS)
    single_user = ["--single", "-c", "exit_on_error=on", "postgres"]
    return _run([_server_program(draft), *single_user], draft, log, f"CREATE DATABASE {DATABASE}\n")


def _launch(cluster: Path, log: IO[bytes]) -> None:
    server = _server_program(cluster)
    _chown_from_root(cluster)
    # Any other pid file may belong to a server started by hand: PostgreSQL checks those.
    left_over = _read_pid_file(cluster)
    if not left_over or left_over.socket_directory.name.startswith(SOCKET_PREFIX):
        (cluster / "postmaster.pid").unlink(missing_ok=True)
    sockets = _prepare_socket_directory(cluster)
    # The server outlives this process, so it must not be a child that nobody waits for.
    detached = ["/bin/sh", "-c", '"$@" &', "sh"]
    _run([*detached, server, "-h", "", "-k", sockets, "-p", str(PORT)], cluster, log)


def _server_program(cluster: Path) -> Path:
    try:
        major = int((cluster / "PG_VERSION").read_text())
    except (FileNotFoundError, ValueError):
        raise ClusterError(f"{cluster} does not hold a PostgreSQL database.") from None
    return program("postgres", major=major)


def _run(command: Sequence[str | Path], cluster: Path, log: IO[bytes], stdin: str = "") -> bool:
    """Run a program as the cluster's owner, out of reach of the terminal's signals."""
    environment = {k: v for k, v in os.environ.items() if k in ("PATH", "LD_LIBRARY_PATH")}
    environment |= {"LC_ALL": "C", "PGDATA": str(cluster)}
    account: dict[str, Any] = {}
    with _opened(cluster) as descriptor:
        fcntl.flock(descriptor, fcntl.LOCK_EX)
        if os.geteuid() == 0:
            owner = os.fstat(descriptor)
            account = {"user": owner.st_uid, "group": owner.st_gid, "extra_groups": []}
        if sys.platform == "linux":
            # This path needs no right to enter the directories above the cluster.
            environment["PGDATA"] = f"/proc/self/fd/{descriptor}"
        finished = subprocess.run(
            command,
            input=stdin.encode(),
            stdout=log,
            stderr=log,
            cwd="/",
            env=environment,
            pass_fds=[descriptor],
            start_new_session=True,
            **account,
        )
    return finished.returncode == 0


def _chown_from_root(cluster: Path) -> None:
    """Give root's cluster to an unprivileged account, because PostgreSQL refuses to run as root."""
    if os.geteuid() != 0 or cluster.stat().st_uid != 0:
        return
    account = _unprivileged_account()
    # The top goes last, so that an interrupted run is repeated.
    for path in [*cluster.rglob("*"), cluster.resolve()]:
        os.lchown(path, account.pw_uid, account.pw_gid)


def _unprivileged_account() -> pwd.struct_passwd:
    for name in ("postgres", "nobody"):
        with suppress(KeyError):
            return pwd.getpwnam(name)
    raise ClusterError("PostgreSQL cannot run as root, and there is no postgres account.")


def _prepare_socket_directory(cluster: Path) -> Path:
    """Reuse a crashed server's directory, so that the URL its holders have stays good."""
    for sockets in _socket_directories(cluster):
        for stale in sockets.iterdir():
            stale.unlink()
        return sockets
    sockets = Path(tempfile.mkdtemp(prefix=_socket_prefix(cluster), dir=SOCKET_PARENT))
    os.chown(sockets, cluster.stat().st_uid, -1)
    return sockets


def _socket_directories(cluster: Path) -> Iterator[Path]:
    """Yield the cluster's socket directories. Anyone can use the name, so check owner and mode."""
    ours = (cluster.stat().st_uid, stat.S_IFDIR | 0o700)
    for candidate in SOCKET_PARENT.glob(f"{_socket_prefix(cluster)}*"):
        found = candidate.lstat()
        if (found.st_uid, found.st_mode) == ours:
            yield candidate


def _socket_prefix(cluster: Path) -> str:
    identity = cluster.stat()
    return f"{SOCKET_PREFIX}{identity.st_dev:x}-{identity.st_ino:x}-"


def _wait_until_ready(cluster: Path) -> Path | None:
    """Return the socket's directory, or None once no server is alive."""
    for pid_file in _while_alive(cluster):
        if pid_file and pid_file.status == "ready":
            with socket.socket(socket.AF_UNIX) as probe:
                if probe.connect_ex(str(pid_file.socket_directory / SOCKET_NAME)) == 0:
                    return pid_file.socket_directory
    return None


def _while_alive(cluster: Path) -> Iterator[PidFile | None]:
    """Poll the pid file, and yield it for as long as a server is alive."""
    deadline = time.monotonic() + TIMEOUT_SECONDS
    while is_alive(cluster):
        pid_file = _read_pid_file(cluster)
        yield pid_file
        if pid_file and pid_file.status in ("starting", "stopping"):
            # Recovery and the last checkpoint take as long as the data needs.
            deadline = time.monotonic() + TIMEOUT_SECONDS
        elif time.monotonic() > deadline:
            raise ClusterError(f"The database is not answering; see {_log_path(cluster)}.")
        time.sleep(POLL_SECONDS)


def is_alive(cluster: Path) -> bool:
    with _opened(cluster) as descriptor:
        try:
            fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            return True
        return False


def _read_pid_file(cluster: Path) -> PidFile | None:
    """Return None while the file is missing or unfinished."""
    try:
        lines = (cluster / "postmaster.pid").read_text(errors="replace").splitlines()
        pid, *_, sockets, _address, _memory, status = lines
        return PidFile(int(pid), Path(sockets), status.strip()) if len(lines) >= 8 else None
    except (FileNotFoundError, ValueError):
        return None


def _log_path(cluster: Path) -> Path:
    return cluster.with_suffix(".log")


def _reason(log: IO[bytes], offset: int) -> str:
    log.seek(offset)
    output = log.read().decode(errors="replace").strip()
    error = re.search(r"(?:FATAL|PANIC|error): +(.+)", output)
    reason = error[1] if error else output.rpartition("\n")[2]
    return re.sub(r"/proc/self/fd/\d+", "postgres", reason).rstrip(".") or "it gave no reason"


@contextmanager
def _opened(directory: Path) -> Iterator[int]:
    descriptor = os.open(directory, os.O_RDONLY | os.O_DIRECTORY)
    try:
        yield descriptor
    finally:
        os.close(descriptor)
