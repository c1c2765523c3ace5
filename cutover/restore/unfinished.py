"""The mark of a restore that is loaded, but not yet migrated and given its release record.

It is plain SQL, since it commits with data whose tables may be those of any older version.
"""

from datetime import datetime
from typing import Any

from psycopg import Connection, sql

TABLE = "restore_unfinished"

_MARK = sql.SQL(f"""
    CREATE TABLE IF NOT EXISTS {TABLE} (since timestamptz NOT NULL);
    INSERT INTO {TABLE} VALUES ({{since}});
    SET LOCAL workbench.action = 'cutover.restore';
    SET LOCAL workbench.admitted = 'true';
    UPDATE authority_gate SET paused = true, reason = 'A restore is being finished.',
        checkpoint_at = now(), epoch = epoch + 1;
    DELETE FROM django_session;
""")


def marking(since: datetime) -> str:
    """Statements that also close the gate, so that a restored copy is never open."""
    return _MARK.format(since=since).as_string()


def exists(database: Connection[Any]) -> bool:
    return database.execute("SELECT to_regclass(%s)", [TABLE]).fetchone() != (None,)


def lift(database: Connection[Any]) -> datetime:
    """Remove the mark, and give the moment since which things are forgotten."""
    since: datetime
    ((since,),) = database.execute(f"SELECT min(since) FROM {TABLE}")
    database.execute(f"DROP TABLE {TABLE}")
    return since
