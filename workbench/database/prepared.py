"""Hand-written statements that nearly every request runs, planned once for each connection."""

from collections.abc import Mapping, Sequence
from typing import Any

import psycopg
from django.db import DEFAULT_DB_ALIAS, connections


def run(
    statement: str, values: Sequence[Any] | Mapping[str, Any] = (), *, keep_plan: bool = True
) -> list[tuple[Any, ...]]:
    """On Django's own connection and transaction.

    A plan may date from when a table was empty, so beware of searching one that grows fast.
    """
    database = connections[DEFAULT_DB_ALIAS]
    with database.wrap_database_errors:
        database.close_if_health_check_failed()
        database.ensure_connection()
        database.validate_no_broken_transaction()
        cursor = psycopg.Cursor(database.connection)
        cursor.execute(statement, values, prepare=keep_plan)
        return [] if cursor.rownumber is None else cursor.fetchall()
