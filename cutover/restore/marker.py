"""The mark of a restore that is loaded, but not yet migrated and given its release record.

It is plain SQL, since it commits with data whose tables may be those of any older version.
"""

from datetime import datetime
from typing import Any

from psycopg import Connection, sql

TABLE = "restore_unfinished"
KEPT = "restore_replaced"

_MARK = sql.SQL(f"""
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
_KEEP = sql.SQL(
    f"DROP TABLE IF EXISTS {KEPT}; CREATE TABLE {KEPT} AS SELECT {{read}}::text AS read;"
)


def marking(since: datetime, replaced: str = "") -> str:
    """Statements that also close the gate, so that a restored copy is never open."""
    return (_MARK.format(since=since) + _KEEP.format(read=replaced)).as_string()


def exists(database: Connection[Any]) -> bool:
    return database.execute("SELECT to_regclass(%s)", [TABLE]).fetchone() != (None,)


def replaced(database: Connection[Any]) -> str:
    """Returns what was read from the replaced database. Version 0.1.0's mark has no such table."""
    if database.execute("SELECT to_regclass(%s)", [KEPT]).fetchone() == (None,):
        return ""
    ((read,),) = database.execute(f"SELECT read FROM {KEPT}")
    return str(read)


def lift(database: Connection[Any]) -> datetime:
    """Remove the mark, and give the moment since which things are forgotten."""
    since: datetime
    ((since,),) = database.execute(f"SELECT min(since) FROM {TABLE}")
    database.execute(f"DROP TABLE IF EXISTS {TABLE}, {KEPT}")
    return since
