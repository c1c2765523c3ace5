"""A table marks a restore that is loaded, but not yet migrated or given its release.

This is plain SQL, because it commits with data whose tables may be those of any older version.
"""

from datetime import datetime
from typing import Any

from psycopg import Connection, sql

TABLE = "restore_unfinished"
REPLACED_TABLE = "restore_replaced"

_CREATE = sql.SQL(f"""
    CREATE TABLE IF NOT EXISTS {TABLE} (since timestamptz NOT NULL);
    INSERT INTO {TABLE} VALUES ({{since}});
    SET LOCAL workbench.action = 'cutover.restore';
    SET LOCAL workbench.admitted = 'true';
    UPDATE authority_gate SET paused = true, reason = 'A restore is being finished.',
        checkpoint_at = now(), epoch = epoch + 1;
    DO $$ BEGIN UPDATE authority_gate SET allowed_people = ARRAY[]::bigint[];
    EXCEPTION WHEN undefined_column THEN NULL; END $$;
    DELETE FROM django_session;
""")
_STORE_REPLACED = sql.SQL(
    f"DROP TABLE IF EXISTS {REPLACED_TABLE};"
    f" CREATE TABLE {REPLACED_TABLE} AS SELECT {{read}}::text AS read;"
)


def create_sql(since: datetime, replaced: str = "") -> str:
    """Return SQL that creates the marker and closes the gate, so a restored copy is never open."""
    return (_CREATE.format(since=since) + _STORE_REPLACED.format(read=replaced)).as_string()


def exists(database: Connection[Any]) -> bool:
    return database.execute("SELECT to_regclass(%s)", [TABLE]).fetchone() != (None,)


def replaced_json(database: Connection[Any]) -> str:
    """Return what was read from the replaced database. Version 0.1.0 did not store it."""
    if database.execute("SELECT to_regclass(%s)", [REPLACED_TABLE]).fetchone() == (None,):
        return ""
    ((read,),) = database.execute(f"SELECT read FROM {REPLACED_TABLE}")
    return str(read)


def remove(database: Connection[Any]) -> datetime:
    """Remove the marker, and return the time after which the data is missing."""
    since: datetime
    ((since,),) = database.execute(f"SELECT min(since) FROM {TABLE}")
    database.execute(f"DROP TABLE IF EXISTS {TABLE}, {REPLACED_TABLE}")
    return since
