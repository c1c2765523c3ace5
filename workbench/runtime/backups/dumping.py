"""A backup reads one snapshot, so it neither waits for writers nor holds them up."""

import os
from datetime import UTC, datetime
from pathlib import Path
from subprocess import PIPE
from typing import IO, cast

import psycopg

from workbench.runtime import private_files
from workbench.runtime.backups import BackupError, archive
from workbench.runtime.backups.programs import feed, running
from workbench.runtime.postgres_programs import oldest_program

# These hold forms and files that nobody has sent. They go within a day, and a backup lasts years.
SHORT_LIVED = ("django_session", "authority_keptfile", "authority_keptpart")


def destination(path: Path, *, key: str, replace: bool) -> Path:
    """Return the file to write, refusing to overwrite one that should be kept."""
    if path.is_dir():
        path /= f"workbench-{datetime.now(UTC):%Y%m%dT%H%M%SZ}.backup"
    if path.exists() and not replace:
        raise BackupError(f"{path} already exists. Give another name, or --replace.")
    # After a disaster, a scheduled backup of a new, empty installation must not destroy the old.
    if path.is_file() and archive.unverified_header(path).key_id != archive.key_id(key):
        raise BackupError(f"{path} is a backup of another installation, so it is not replaced.")
    return path


def dump(url: str, path: Path, *, key: str) -> archive.Manifest:
    """Write a backup. The file appears only once it has been read back whole."""
    with private_files.replacing(path) as draft:
        with draft.open("wb") as file:
            _write(url, file, key)
        with archive.verified(draft, key) as written:
            _version, reader = oldest_program("pg_restore", at_least=written.manifest.dump_version)
            with running(reader, f"--file={os.devnull}", stdin=PIPE) as process:
                feed(process, written.dump())
            return written.manifest


def _write(url: str, file: IO[bytes], key: str) -> None:
    with psycopg.connect(url) as database:
        database.isolation_level = psycopg.IsolationLevel.REPEATABLE_READ
        database.read_only = True
        server = database.info.server_version // 10_000
        version, program = oldest_program("pg_dump", at_least=server)
        taken_at = datetime.now(UTC)
        database.execute("SET LOCAL idle_in_transaction_session_timeout = 0")
        # The manifest and the dump share a snapshot, so they agree even during a migration.
        ((snapshot, schema),) = database.execute("SELECT pg_export_snapshot(), current_schema()")
        migrations = database.execute("SELECT app, name FROM django_migrations").fetchall()
        options = ("--format=custom", f"--snapshot={snapshot}", f'--schema="{schema}"')
        left_out = (f'--exclude-table-data="{schema}".{table}' for table in SHORT_LIVED)
        with running(program, *options, *left_out, url=url, stdout=PIPE) as process:
            archive.write(
                file,
                archive.chunks_of(cast(IO[bytes], process.stdout)),
                key=key,
                taken_at=taken_at,
                server_version=server,
                dump_version=version,
                schema_name=schema,
                migrations=migrations,
            )
