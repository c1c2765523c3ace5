"""Saves the tables and puts back those that changed, which is much quicker than a new database."""

from functools import cache

import psycopg
from django.db import connection, transaction

_start = {}


@cache
def _tables():
    """Return each table's name, with its columns that can be written."""
    with connection.cursor() as cursor:
        cursor.execute(
            """SELECT table_name, string_agg(quote_ident(column_name), ', ')
            FROM information_schema.columns
            WHERE table_schema = 'public' AND is_generated = 'NEVER' GROUP BY table_name"""
        )
        return dict(cursor.fetchall())


def take():
    """Return each table's digest and rows, for `restore`."""
    saved = {}
    with connection.cursor() as cursor:
        for table, digest in contents().items():
            if table in _start and _start[table][0] == digest:
                saved[table] = _start[table]
                continue
            with cursor.copy(f"COPY {table} ({_tables()[table]}) TO STDOUT") as copy:
                saved[table] = digest, b"".join(copy)
    return saved


def mark_start():
    """Make the present contents those that every test starts with."""
    _start.update(take())


def is_at_start():
    return not _changed_since(_start)


def _changed_since(saved):
    return [table for table, digest in contents().items() if digest != saved[table][0]]


def restore(saved=_start):
    if not (changed := _changed_since(saved)):
        return
    with transaction.atomic(), connection.cursor() as cursor:
        deletions = "".join(f"DELETE FROM {table};" for table in changed)
        cursor.execute(f"SET LOCAL session_replication_role = replica; {deletions}")
        for table in changed:
            if rows := saved[table][1]:
                with cursor.copy(f"COPY {table} ({_tables()[table]}) FROM STDIN") as copy:
                    copy.write(rows)


def contents(*, leaving_out=()):
    """Return a digest of each table, for showing that nothing was written."""
    names = [table for table in _tables() if table not in leaving_out]
    digests = (f"(SELECT sum(hashtextextended(t::text, 0)) FROM {name} t)" for name in names)
    connection.ensure_connection()
    # Django's cursor cannot prepare a statement, and planning this one costs more than running it.
    with psycopg.Cursor(connection.connection) as cursor:
        cursor.execute(f"SELECT {', '.join(digests)}", prepare=True)
        return dict(zip(names, cursor.fetchone(), strict=True))


def business(*, journal=True):
    """Return a digest of each guarded table."""
    with connection.cursor() as cursor:
        cursor.execute(
            "SELECT tgrelid::regclass::text FROM pg_trigger WHERE tgname LIKE 'pgtrigger_guard_%'"
        )
        guarded = {table for (table,) in cursor.fetchall()}
    if not journal:
        guarded.remove("journal_entry")
    return contents(leaving_out=_tables().keys() - guarded)
