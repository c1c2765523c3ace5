"""These functions run PostgreSQL's client programs."""

import os
import subprocess
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from tempfile import TemporaryFile
from typing import IO, Any, cast

from psycopg.conninfo import conninfo_to_dict, make_conninfo

from workbench.runtime.backups import BackupError

SECRETS = ("password", "sslpassword")


@contextmanager
def running(
    program: Path, *arguments: str, url: str = "", **streams: Any
) -> Iterator["subprocess.Popen[bytes]"]:
    """Yield the running program, and raise its error if it fails. Kill it if the body fails."""
    environment = dict(os.environ)
    if url:
        parts: dict[str, Any] = conninfo_to_dict(url)
        # Every user of the machine can read a command line, but not an environment.
        if "password" in parts:
            environment["PGPASSWORD"] = parts["password"]
        public = make_conninfo(**{name: parts[name] for name in parts if name not in SECRETS})
        arguments = (*arguments, "--no-password", f"--dbname={public}")
    with TemporaryFile() as log:
        process = subprocess.Popen([program, *arguments], env=environment, stderr=log, **streams)
        try:
            with suppress(BrokenPipeError):  # It stopped reading, and its log says why.
                yield process
        except BaseException:
            process.kill()
            raise
        finally:
            for pipe in filter(None, (process.stdin, process.stdout)):
                with suppress(BrokenPipeError):
                    pipe.close()
            process.wait()
        if process.returncode:
            raise BackupError(f"{program.name} failed: {_error_message(log)}")


def feed(process: "subprocess.Popen[bytes]", chunks: Iterable[bytes]) -> None:
    pipe = cast(IO[bytes], process.stdin)
    pipe.writelines(chunks)
    pipe.flush()


def _error_message(log: IO[bytes]) -> str:
    log.seek(0)
    lines = log.read().decode(errors="replace").strip().splitlines()
    errors = [line for line in lines if "error" in line.lower()]
    return next(iter(errors or lines), "it gave no reason.")
