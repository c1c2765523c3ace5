"""Run a frequent statement so that PostgreSQL plans it only once for each connection."""

from collections.abc import Mapping, Sequence
from typing import Any, Self

import psycopg
from django.db import DEFAULT_DB_ALIAS, connections


class _PreparingCursor(psycopg.Cursor[Any]):
    """Binds parameters on the server. Django's own cursor writes them into the text."""

    prepare: bool

    def execute(self, query: Any, params: Any = None, **options: Any) -> Self:
        return super().execute(query, params, prepare=self.prepare)


def run(
    statement: str, values: Sequence[Any] | Mapping[str, Any] = (), *, prepare: bool = True
) -> list[tuple[Any, ...]]:
    """Run a statement in Django's transaction and execute wrappers, and return its rows.

    A plan may date from when a table was empty, so beware of searching one that grows fast.
    """
    with connections[DEFAULT_DB_ALIAS].cursor() as cursor:
        cursor.cursor = preparing = _PreparingCursor(cursor.cursor.connection)
        # psycopg does not report the text of a prepared statement, which Django's log needs.
        preparing.prepare = prepare and not cursor.db.queries_logged
        cursor.execute(statement, values)
        return [] if preparing.rownumber is None else preparing.fetchall()
