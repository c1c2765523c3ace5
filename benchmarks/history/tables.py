"""Loading a benchmark's tables at speed. None of this is for a database that is in use."""

from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

from django.db import connection

AT_ONCE = 2

# Each row is a statement that takes something away, and one that puts it back.
JOURNAL_INDEXES = """
    SELECT format('DROP INDEX %s', indexrelid::regclass), pg_get_indexdef(indexrelid)
    FROM pg_index WHERE indrelid = 'journal_entry'::regclass AND NOT indisprimary
    ORDER BY indpred IS NOT NULL, indnatts DESC
"""
FOREIGN_KEYS = """
    SELECT format('ALTER TABLE %s DROP CONSTRAINT %I', conrelid::regclass, conname),
        format('ALTER TABLE %s ADD CONSTRAINT %I %s', conrelid::regclass, conname,
            pg_get_constraintdef(oid))
    FROM pg_constraint WHERE contype = 'f' AND connamespace = current_schema()::regnamespace
"""


@contextmanager
def without_indexes_or_keys() -> Iterator[None]:
    """Building an index or checking a key once, afterwards, is far quicker than row by row."""
    indexes, keys = _take_away(JOURNAL_INDEXES), _take_away(FOREIGN_KEYS)
    yield
    # Adding a key locks two tables, so keys are added one at a time.
    with ThreadPoolExecutor(AT_ONCE) as pool:
        list(pool.map(_run_apart, [*indexes, ";".join(keys)]))
    with connection.cursor() as cursor:
        cursor.execute("VACUUM ANALYZE")


def _take_away(query: str) -> list[str]:
    with connection.cursor() as cursor:
        cursor.execute(query)
        pairs = cursor.fetchall()
        cursor.execute(";".join(drop for drop, _restore in pairs))
    return [restore for _drop, restore in pairs]


def _run_apart(statement: str) -> None:
    try:
        with connection.cursor() as cursor:
            cursor.execute(f"SET LOCAL maintenance_work_mem = '512MB'; {statement}")
    finally:
        connection.close()
