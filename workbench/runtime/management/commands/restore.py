import os
import subprocess
import sys
from argparse import ArgumentParser, ArgumentTypeError
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

import psycopg
from django.core.management import CommandError

from cutover.restore import replaced as restore_replaced
from workbench.config import environment
from workbench.runtime import command
from workbench.runtime.backups import archive, dumping, keys, loading
from workbench.runtime.cluster import private_database


class Command(command.Command):
    help = "Bring a backup back. It starts paused, until what it has forgotten is reconciled."
    needs_installation = False

    def add_arguments(self, parser: ArgumentParser) -> None:
        source = parser.add_mutually_exclusive_group(required=True)
        source.add_argument("file", nargs="?", type=Path, help="that `workbench backup` wrote")
        source.add_argument(
            "--recovered-to",
            type=_instant,
            metavar="TIME",
            help="no file: a replica or PostgreSQL's own recovery has brought the data back, "
            "as it was at this time",
        )
        source.add_argument("--finish", action="store_true", help="a restore that was cut short")
        parser.add_argument(
            "--keys",
            dest="key_file",
            type=Path,
            metavar="KEYFILE",
            help="that `workbench backup --keys` wrote, unless this machine has those keys",
        )
        mode = parser.add_mutually_exclusive_group()
        mode.add_argument("--check", action="store_true", help="only check the file and its key")
        mode.add_argument(
            "--replace", action="store_true", help="the installation here, after backing it up"
        )
        mode.add_argument(
            "--discard", action="store_true", help="the installation here, with no backup of it"
        )

    def handle(self, *, file: Path | None, recovered_to: datetime | None, **options: Any) -> None:
        asked = {name: options[name] for name in ("key_file", "check", "replace", "discard")}
        if file:
            self.from_file(file, **asked)
        elif any(asked.values()):
            raise CommandError("--keys, --check, --replace and --discard go with a file.")
        else:
            with _database(may_create=False) as url:
                if recovered_to:
                    _adopt(url, recovered_to)
                _finish()

    def from_file(
        self, file: Path, *, key_file: Path | None, check: bool, replace: bool, discard: bool
    ) -> None:
        its_keys = keys.read(key_file) if key_file else keys.own()
        with archive.verified(file, its_keys.get("journal", "")) as backup:
            loading.require_known(backup.manifest, file)
            taken = f"{backup.manifest.taken_at:%Y-%m-%d %H:%M:%S %Z}"
            if check:
                self.stdout.write(f"{file} is whole, and this key opens it. It is from {taken}.")
                return
            keys.require_usable(its_keys)
            with _database(may_create=True) as url:
                with psycopg.connect(url, autocommit=True, connect_timeout=10) as database:
                    loading.require_fit(database, backup.manifest)
                    is_taken = loading.holds_installation(database)
                    if is_taken and not (replace or discard):
                        raise CommandError(
                            "There is an installation here already. Give --replace to back it up "
                            f"and put the backup from {taken} in its place."
                        )
                    loading.require_alone(database)
                    read = restore_replaced.read(
                        database, backup.manifest.taken_at, is_sound=replace
                    )
                if is_taken and replace:
                    self.keep_present()
                loading.load(url, backup, read)
                if key_file:
                    keys.install(its_keys)
                _finish()

    def keep_present(self) -> None:
        """It remembers what the backup has forgotten, so finance may need to read it."""
        folder = environment.data_dir() / "replaced"
        environment.data_dir().mkdir(mode=0o700, parents=True, exist_ok=True)
        folder.mkdir(mode=0o700, exist_ok=True)
        path = dumping.destination(folder, key="", replace=False)
        backing_up = _workbench("backup", str(path), capture_output=True)
        if backing_up.returncode:
            raise CommandError(
                f"The installation here could not be backed up. {backing_up.stderr.strip()}\n"
                "Nothing was changed. --discard goes on without a copy of it."
            )
        self.stdout.write(f"What was here is kept in {path}.")
        self.stdout.flush()


@contextmanager
def _database(*, may_create: bool) -> Iterator[str]:
    data_dir = environment.data_dir()
    if os.environ.get("DATABASE_URL"):
        yield environment.database_url()
    elif may_create or (data_dir / "postgres").exists():
        with private_database(data_dir) as url:
            yield url
    else:
        raise CommandError(f"There is no installation in {data_dir}.")


def _adopt(url: str, since: datetime) -> None:
    with psycopg.connect(url, autocommit=True, connect_timeout=10) as database:
        if not loading.holds_installation(database):
            raise CommandError("There is no installation in this database.")
        # The pause comes first: a worker that has followed a failover is sending already.
        loading.mark(database, since)


def _finish() -> None:
    """In a process of its own, which reads the keys that are now in place."""
    if status := _workbench("finish_restore").returncode:
        sys.exit(status)


def _workbench(*arguments: str, **options: Any) -> "subprocess.CompletedProcess[str]":
    command = [sys.executable, "-m", "workbench", *arguments]
    return subprocess.run(command, check=False, text=True, **options)


def _instant(typed: str) -> datetime:
    with suppress(ValueError):
        if (instant := datetime.fromisoformat(typed)).tzinfo and instant <= datetime.now(UTC):
            return instant
    raise ArgumentTypeError("give a past time with its offset, such as 2027-01-04T09:30-06:00")
