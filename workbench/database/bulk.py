"""Write model instances with one statement, whether there is one row or a million."""

from collections.abc import Callable, Sequence
from functools import cache
from operator import attrgetter

import orjson
from django.core.exceptions import FieldDoesNotExist
from django.db import DEFAULT_DB_ALIAS, connection
from django.db.models import Model

from workbench.database import prepared

ValueReader = Callable[[Model], Sequence[object]]


def number(rows: Sequence[Model]) -> None:
    """Give ids to the rows that have none, so that they can be linked or signed before insert."""
    if blank := [row for row in rows if row.pk is None]:
        ids = prepared.run(
            "SELECT nextval(sequence) FROM CAST(pg_get_serial_sequence(%s, 'id') AS regclass)"
            " AS sequence, generate_series(1, %s::integer)",
            [blank[0]._meta.db_table, len(blank)],
        )
        for row, (pk,) in zip(blank, ids, strict=True):
            row.pk = pk


def insert(rows: Sequence[Model]) -> None:
    """Insert rows of one model. Their values must be ones that psycopg adapts as they are."""
    if not rows:
        return
    target, values = _insert_parts(type(rows[0]))
    if len(rows) == 1:  # COPY would take three round trips, and `number` a fourth.
        (row,) = rows
        sent = values(row)
        marks = ["%s"] * len(sent)
        if row.pk is None:
            marks[0], sent = "DEFAULT", sent[1:]
        key = connection.ops.quote_name(str(row._meta.pk.column))
        statement = f"INSERT INTO {target} VALUES ({', '.join(marks)}) RETURNING {key}"
        ((row.pk,),) = prepared.run(statement, sent)
    else:
        number(rows)
        with (
            connection.cursor() as cursor,
            connection.wrap_database_errors,
            cursor.copy(f"COPY {target} FROM STDIN") as copy,
        ):
            for row in rows:
                copy.write_row(values(row))
    for row in rows:
        row._state.adding, row._state.db = False, DEFAULT_DB_ALIAS


def update(rows: Sequence[Model], *names: str) -> None:
    """Save these fields of rows of one model, in one statement."""
    if not rows:
        return
    statement, columns, values = _update_parts(type(rows[0]), names)
    # JSON is made several times as quickly as a set of arrays.
    sent = orjson.dumps([dict(zip(columns, values(row), strict=True)) for row in rows], default=str)
    prepared.run(statement, [sent.decode(), len(rows)], prepare=len(rows) == 1)


@cache
def _insert_parts(model: type[Model]) -> tuple[str, ValueReader]:
    """Return the table with its columns, the key first, and a reader of a row's values."""
    meta, quote = model._meta, connection.ops.quote_name
    fields = [meta.pk, *(f for f in meta.concrete_fields if not (f.primary_key or f.generated))]
    columns = ", ".join(quote(str(field.column)) for field in fields)
    return f"{quote(meta.db_table)} ({columns})", attrgetter(*(field.attname for field in fields))


@cache
def _update_parts(model: type[Model], names: tuple[str, ...]) -> tuple[str, list[str], ValueReader]:
    """Return the statement, the columns that it is sent, and a reader of a row's values."""
    meta, quote = model._meta, connection.ops.quote_name
    if unknown := set(names) - {field.name for field in meta.concrete_fields}:
        raise FieldDoesNotExist(f"{model.__name__} has no column for {', '.join(sorted(unknown))}.")
    fields = [meta.pk, *(field for field in meta.concrete_fields if field.name in names)]
    columns = [str(field.column) for field in fields]
    table, (key, *changed) = quote(meta.db_table), map(quote, columns)
    types = ", ".join(f"{quote(str(f.column))} {f.db_type(connection)}" for f in fields)
    statement = f"""
        UPDATE {table} SET {", ".join(f"{column} = sent.{column}" for column in changed)}
        FROM (SELECT * FROM json_to_recordset(%s) AS row({types}) LIMIT %s) AS sent
        WHERE {table}.{key} = sent.{key}
    """  # The limit tells the planner how few rows there are.
    return statement, columns, attrgetter(*(field.attname for field in fields))
