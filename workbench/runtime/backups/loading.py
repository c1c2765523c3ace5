"""These functions replace whatever the database holds with a backup's data, in one transaction."""

import time
from collections.abc import Iterator
from datetime import datetime
from pathlib import Path
from subprocess import DEVNULL, PIPE
from typing import Any

from django.contrib.postgres.operations import CreateExtension
from django.db.migrations.loader import MigrationLoader
from psycopg import Connection, sql

from cutover.checks.schema import known_migrations
from cutover.restore import marker
from cutover.restore.replaced import ReplacedDatabase
from workbench.authority.locks import GATE, SPACE
from workbench.authority.models import Installation
from workbench.runtime.backups import BackupError, archive
from workbench.runtime.backups.programs import feed, running
from workbench.runtime.postgres_programs import oldest_program

DISCONNECT_SECONDS = 2  # A process that has just been stopped takes a moment to disconnect.

# A hosted service's own monitors are neither our user nor hold our locks.
COUNT_OTHER_CLIENTS = """
    SELECT count(*) FROM pg_stat_activity
    WHERE datname = current_database() AND pid <> pg_backend_pid() AND (
        usename = session_user AND backend_type = 'client backend'
        OR pid IN (SELECT pid FROM pg_locks WHERE locktype = 'advisory'))
"""
# The schema itself stays, with its owner, its grants and its extensions. A part of something else,
# such as an id's sequence, cannot be dropped by name, and the catalog may list it first. DROP
# takes the catalog's word for every kind but two.
EMPTY_SCHEMA = """
    DO $$ DECLARE statement text; BEGIN
        FOREACH statement IN ARRAY ARRAY(
            SELECT format('DROP %s IF EXISTS %s CASCADE', CASE object.type
                WHEN 'statistics object' THEN 'statistics'
                WHEN 'aggregate' THEN 'routine'  -- DROP AGGREGATE refuses an empty argument list.
                ELSE object.type END, object.identity)
            FROM pg_depend AS own, pg_identify_object(own.classid, own.objid, 0) AS object
            WHERE own.refclassid = 'pg_namespace'::regclass AND own.deptype = 'n'
                AND own.refobjid = (SELECT oid FROM pg_namespace WHERE nspname = current_schema())
                AND object.type <> 'extension' AND NOT EXISTS (
                    SELECT FROM pg_depend
                    WHERE (classid, objid) = (own.classid, own.objid) AND deptype IN ('e', 'i')
                        AND (refclassid, refobjid) <> (classid, objid)))
        LOOP EXECUTE statement; END LOOP;
    END $$;
"""
# This checks with the old tables locked, so that a process that starts later finds the new ones.
STILL_ALONE = f"""
    DO $$ DECLARE began timestamptz = clock_timestamp(); BEGIN
        WHILE ({COUNT_OTHER_CLIENTS}) > 0 LOOP
            IF clock_timestamp() > began + interval '{DISCONNECT_SECONDS} seconds' THEN
                RAISE EXCEPTION 'Another process has connected to the database.';
            END IF;
            PERFORM pg_sleep(0.05), pg_stat_clear_snapshot();
        END LOOP;
    END $$;
"""


def require_known_migrations(manifest: archive.Manifest, path: Path) -> None:
    if set(manifest.migrations) - known_migrations():
        raise archive.too_new(path)


def require_compatible(database: Connection[Any], manifest: archive.Manifest) -> None:
    if (server := database.info.server_version // 10_000) < manifest.server_version:
        raise BackupError(
            f"The backup is from PostgreSQL {manifest.server_version}, and this is {server}. "
            "Restore it to a server that is no older."
        )
    ((schema,),) = database.execute("SELECT current_schema()")
    if schema != manifest.schema_name:
        raise BackupError(
            f"The backup's tables belong in the schema {manifest.schema_name}, which is not "
            "the first in this database's search path."
        )


def holds_installation(database: Connection[Any]) -> bool:
    found = database.execute("SELECT tablename FROM pg_tables WHERE schemaname = current_schema()")
    tables = {name for (name,) in found}
    if tables and Installation._meta.db_table not in tables:
        raise BackupError("The database holds another program's tables. Use an empty one.")
    return bool(tables)


def require_alone(database: Connection[Any]) -> None:
    """Refuse if any other process is using the database."""
    deadline = time.monotonic() + DISCONNECT_SECONDS
    while database.execute(COUNT_OTHER_CLIENTS).fetchone() != (0,):
        if time.monotonic() > deadline:
            raise BackupError(
                "Other processes are using the database. Stop `serve`, `web` and `worker` on "
                "every machine, and any other client, and run this again."
            )
        time.sleep(0.05)


def load(url: str, backup: archive.Archive, replaced: ReplacedDatabase | None) -> None:
    manifest = backup.manifest
    version, reader = oldest_program("pg_restore", at_least=manifest.dump_version)
    _version, psql = oldest_program("psql", at_least=version)
    strictly = ("--no-psqlrc", "--quiet", "--set=ON_ERROR_STOP=1")
    as_sql = ("--file=-", "--no-owner", "--no-privileges", "--no-tablespaces")
    with running(psql, *strictly, url=url, stdin=PIPE, stdout=DEVNULL) as session:
        feed(session, (each.encode() for each in _preamble()))
        schema = f"--schema={manifest.schema_name}"
        try:
            with running(reader, *as_sql, schema, stdin=PIPE, stdout=session.stdin) as process:
                feed(process, backup.dump())
        except BackupError:
            session.communicate()
            if session.returncode:  # It stopped reading first, so its error is the cause.
                return
            raise
        # Not --single-transaction, which commits when its input ends, however early that is.
        marking = marker.create_sql(manifest.taken_at, replaced.as_text() if replaced else "")
        ending = f"RESET search_path; {marking} COMMIT;"
        feed(session, [ending.encode()])


def mark(database: Connection[Any], since: datetime) -> None:
    """Mark data that PostgreSQL itself recovered as an unfinished restore, which pauses it."""
    with database.transaction():
        database.execute("SELECT pg_advisory_xact_lock(%s, %s)", [SPACE, GATE])
        database.execute(marker.create_sql(since))


def _preamble() -> Iterator[str]:
    yield "BEGIN; SET client_min_messages = error; SET statement_timeout = 0;"
    yield EMPTY_SCHEMA
    yield STILL_ALONE
    for migration in MigrationLoader(None).disk_migrations.values():
        for operation in migration.operations:
            if isinstance(operation, CreateExtension):
                name = sql.Identifier(operation.name).as_string()
                yield f"CREATE EXTENSION IF NOT EXISTS {name};\n"
