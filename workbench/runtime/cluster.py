"""The first process to need the private PostgreSQL cluster starts it, and the last stops it.

Its users are counted by a shared file lock, which the kernel releases however a process ends.
"""

import fcntl
import stat
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import IO

from workbench.runtime import postgres_server as server
from workbench.runtime.postgres_programs import ClusterError


@contextmanager
def private_database(data_dir: Path) -> Iterator[str]:
    """Keep the cluster in `data_dir` running, creating it if need be, and yield its URL."""
    data_dir = data_dir.absolute()
    cluster = data_dir / "postgres"
    with ExitStack() as on_exit:
        with _reporting_os_errors(data_dir):
            _make_private(data_dir)
            holders = on_exit.enter_context(cluster.with_suffix(".holders").open("ab"))
            on_exit.callback(_release, cluster, holders)
            with _locked(cluster):
                fcntl.flock(holders, fcntl.LOCK_SH)
                if not cluster.exists():
                    server.create(cluster)
                sockets = server.ensure_running(cluster)
        yield f"postgresql://{server.ROLE}@:{server.PORT}/{server.DATABASE}?host={sockets}"


def restart_if_stopped(data_dir: Path) -> bool:
    """Start the server again if it has died, and return whether it had. Only a user may call it."""
    cluster = data_dir.absolute() / "postgres"
    with _reporting_os_errors(data_dir), _locked(cluster):
        if server.is_alive(cluster):
            return False
        server.ensure_running(cluster)
        return True


def _release(cluster: Path, holders: IO[bytes]) -> None:
    # The shared lock must be released first, or two processes that leave would each see the other.
    with _reporting_os_errors(cluster.parent), _locked(cluster), holders:
        try:
            fcntl.flock(holders, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            return
        if cluster.exists():
            server.stop(cluster)


def _make_private(data_dir: Path) -> None:
    data_dir.mkdir(mode=0o700, parents=True, exist_ok=True)
    mode = data_dir.stat().st_mode
    # Closing a directory such as /tmp would lock everyone else out of it.
    if mode & stat.S_ISVTX:
        raise ClusterError(f"{data_dir} is shared; give the workbench a directory of its own.")
    if stat.S_IMODE(mode) != 0o700:
        data_dir.chmod(0o700)


@contextmanager
def _locked(cluster: Path) -> Iterator[None]:
    with cluster.with_suffix(".lock").open("ab") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        yield


@contextmanager
def _reporting_os_errors(data_dir: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        reason = f"{error.strerror} ({error.filename})" if error.filename else error.strerror
        raise ClusterError(f"The database in {data_dir} cannot be used: {reason}.") from error
