"""These are the steps of `workbench restore`. It starts without keys or a database of its own."""

import os
import subprocess
import sys
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from datetime import datetime
from pathlib import Path
from typing import Any

import psycopg

from cutover.restore import lost_changes, marker, replaced, store
from cutover.restore.models import Restore, WithdrawalKind
from workbench.authority.models import Gate, Person
from workbench.config import environment
from workbench.installation import installing
from workbench.runtime.backups import BackupError, archive, dumping, keys, loading
from workbench.runtime.cluster import private_database

TIME_FORMAT = "%Y-%m-%d %H:%M:%S %Z"


def check(file: Path, key_file: Path | None) -> datetime:
    """Return when the backup was taken, if it could be restored with these keys."""
    with _opened(file, key_file) as (backup, _keys):
        return backup.manifest.taken_at


def from_file(
    file: Path, key_file: Path | None, *, replace: bool, discard: bool, say: Callable[[str], None]
) -> None:
    """Load a backup. An installation that is here is backed up if `replace`, lost if `discard`."""
    with _opened(file, key_file) as (backup, its_keys):
        keys.require_usable(its_keys)
        manifest = backup.manifest
        with _database(may_create=True) as url:
            with psycopg.connect(url, autocommit=True, connect_timeout=10) as database:
                loading.require_compatible(database, manifest)
                is_occupied = loading.holds_installation(database)
                if is_occupied and not (replace or discard):
                    raise BackupError(
                        "There is an installation here already. Give --replace to back it up "
                        f"and put the backup from {manifest.taken_at:{TIME_FORMAT}} in its place."
                    )
                loading.require_alone(database)
                previous = replaced.read(database, manifest.taken_at, is_sound=replace)
            if is_occupied and replace:
                say(f"What was here is kept in {_back_up_present()}.")
            loading.load(url, backup, previous)
            if key_file:
                keys.install(its_keys)
            _finish_in_new_process()


def in_place(recovered_to: datetime | None) -> None:
    """Finish an interrupted restore, or one that PostgreSQL has recovered to the given time."""
    with _database(may_create=False) as url:
        if recovered_to:
            with psycopg.connect(url, autocommit=True, connect_timeout=10) as database:
                if not loading.holds_installation(database):
                    raise BackupError("There is no installation in this database.")
                # The pause comes first: a worker that has followed a failover is sending already.
                loading.mark(database, recovered_to)
        _finish_in_new_process()


def finish() -> Restore:
    """Migrate the restored database, and begin its release."""
    with psycopg.connect(environment.database_url(), autocommit=True) as database:
        if not marker.exists(database):
            raise BackupError("No restore is waiting to be finished.")
        try:
            loading.require_alone(database)
        except BackupError:
            raise BackupError(
                "The workbench is paused, but other processes are using the database. Stop "
                "them on every machine, and run `workbench restore --finish`."
            ) from None
        installing.require_own_key()
        installing.upgrade()
        database.execute("ANALYZE")  # A dump holds no statistics.
    return store.finish()


@contextmanager
def _opened(file: Path, key_file: Path | None) -> Iterator[tuple[archive.Archive, keys.Keys]]:
    """Yield the backup and its keys, if it is whole and this version can read it."""
    its_keys = keys.read(key_file) if key_file else keys.own()
    with archive.verified(file, its_keys.get("journal", "")) as backup:
        loading.require_known_migrations(backup.manifest, file)
        yield backup, its_keys


def _back_up_present() -> Path:
    """Back up the installation here. Finance may need what it has and the backup lacks."""
    folder = environment.data_dir() / "replaced"
    environment.data_dir().mkdir(mode=0o700, parents=True, exist_ok=True)
    folder.mkdir(mode=0o700, exist_ok=True)
    path = dumping.destination(folder, key="", replace=False)
    finished = _workbench("backup", str(path), capture_output=True)
    if finished.returncode:
        raise BackupError(
            f"The installation here could not be backed up. {finished.stderr.strip()}\n"
            "Nothing was changed. --discard goes on without a copy of it."
        )
    return path


@contextmanager
def _database(*, may_create: bool) -> Iterator[str]:
    data_dir = environment.data_dir()
    if os.environ.get("DATABASE_URL"):
        yield environment.database_url()
    elif may_create or (data_dir / "postgres").exists():
        with private_database(data_dir) as url:
            yield url
    else:
        raise BackupError(f"There is no installation in {data_dir}.")


def _finish_in_new_process() -> None:
    """Run `finish` in a new process, whose settings have the keys that are now in place."""
    if status := _workbench("finish_restore").returncode:
        sys.exit(status)


def _workbench(*arguments: str, **options: Any) -> "subprocess.CompletedProcess[str]":
    command = [sys.executable, "-m", "workbench", *arguments]
    return subprocess.run(command, check=False, text=True, **options)


def describe_access(restore: Restore) -> Iterator[str]:
    """Yield sentences on who can sign in and what is still to be taken away. They name no case."""
    allowed = Person.objects.filter(pk__in=Gate.objects.get().allowed_people or ())
    names = list(allowed.order_by("username").values_list("username", flat=True))
    yield f"Until access is confirmed, these can sign in: {', '.join(names) or 'nobody'}."
    changes = [change for change in lost_changes.of_restore(restore) if not change.is_done]
    if counts := Counter(str(change.kind.label).lower() for change in changes):
        listed = "; ".join(f"{label}: {count}" for label, count in counts.items())
        yield f"Taken away since the backup, and still to do again: {listed}."
    elif not restore.replaced_read_to:
        yield "No later database could be read, so what was taken away since is not known."
    for change in changes:
        name = change.withdrawal.name
        if change.kind == WithdrawalKind.ACCOUNT and name in names:
            yield f"Take care: the account {name} was disabled after the backup."
        elif change.kind == WithdrawalKind.PASSWORD and name in names:
            yield f"The old password of {name} no longer works. Run `workbench invite {name}`."
    for supervisors in sorted(
        {tuple(each) for each in lost_changes.remaining_supervisors(changes).values()}
    ):
        yield f"To restrict a case again, allow one of: {', '.join(supervisors)}."
