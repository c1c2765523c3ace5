"""These functions find the machine's PostgreSQL programs."""

import os
import re
import shutil
import subprocess
import sys
from collections.abc import Iterator
from glob import glob
from pathlib import Path

OLDEST_VERSION = 15
USUAL_PLACES = (
    "/usr/lib/postgresql/*/bin",
    "/usr/pgsql-*/bin",
    "/usr/local/pgsql/bin",
    "/opt/homebrew/opt/postgresql*/bin",
    "/usr/local/opt/postgresql*/bin",
    "/Applications/Postgres.app/Contents/Versions/*/bin",
)


class ClusterError(Exception):
    """PostgreSQL cannot be used. The text is one sentence for the user."""


def program(name: str, *, major: int | None = None) -> Path:
    """Find a program of exactly that major version, or else of any that is supported."""
    for version, path in _installed(name):
        if major in (None, version):
            return path
    raise _not_found(name, str(major or f"{OLDEST_VERSION} or newer"))


def oldest_program(name: str, *, at_least: int) -> tuple[int, Path]:
    """Return the version and path of the oldest program that is new enough.

    A newer one may write SQL that an older server does not understand.
    """
    newer = []
    for version, path in _installed(name):
        if version == at_least:
            return version, path
        if version > at_least:
            newer.append((version, path))
    if not newer:
        raise _not_found(name, f"{at_least} or newer")
    return min(newer)


def _installed(name: str) -> Iterator[tuple[int, Path]]:
    for directory in _directories():
        found = shutil.which(name, path=directory)
        if found and (version := _major_version(found)) >= OLDEST_VERSION:
            yield version, Path(found).absolute()


def _not_found(name: str, version: str) -> ClusterError:
    return ClusterError(
        f"The {name} program of PostgreSQL {version} was not found; install it or add it to PATH."
    )


def _directories() -> Iterator[str]:
    yield from os.get_exec_path()
    # scripts/setup installs here when it may not use the system's package manager.
    yield f"{sys.prefix}/conda/bin"
    for pattern in USUAL_PLACES:
        yield from sorted(glob(pattern), reverse=True)


def _major_version(path: str) -> int:
    try:
        banner = subprocess.run(
            [os.path.abspath(path), "--version"], capture_output=True, cwd="/"
        ).stdout
    except OSError:
        return 0
    match = re.search(rb"\(PostgreSQL\) (\d+)", banner)
    return int(match[1]) if match else 0
