"""Compile a queryset to SQL once, and run it many times with different parameters.

Building a queryset and planning its joins each take several times as long as running it. That
matters only for lists and for what every request or decision reads, so use a plain queryset
elsewhere. Only the SQL is cached, never its rows. No other module uses the ORM's private API.
"""

from collections.abc import Callable, Hashable, Mapping
from copy import copy
from functools import lru_cache
from typing import Any, Generic, NoReturn, Self, TypeVar

from django.db import DEFAULT_DB_ALIAS, connection, connections
from django.db.models import Expression, F, Field, Model, QuerySet
from django.db.models.query import get_related_populators  # type: ignore[attr-defined]
from django.db.models.sql import Query
from django.utils.translation import get_language
from psycopg.sql import quote

from workbench.database import prepared

M = TypeVar("M", bound=Model)

CACHE_SIZE = 256  # Statements for each decorated function.


class Parameter(Expression):
    """Stands for a value that is passed by name each time the statement runs."""

    def __init__(self, name: str, field: "type[Field[Any, Any]]" = Field) -> None:
        super().__init__(field())
        self.name = name

    def as_sql(self, compiler: Any, connection: Any) -> tuple[str, list[Any]]:
        return "%s", [self]


class Ids(Expression):
    """Stands on the right of `__in` for all the ids that are passed under these names."""

    output_field = Field()

    def __init__(self, *names: str) -> None:
        super().__init__()
        self.names = names

    def as_sql(self, compiler: Any, connection: Any) -> tuple[str, list[Any]]:
        return "(%s)", [self]

    def joined(self, values: Mapping[str, Any]) -> str:
        """Return the ids with commas between. As with `__in`, one that cannot exist is left out."""
        ids = {pk for name in self.names for pk in values[name] if pk is not None}
        return ",".join(f"{pk:d}" for pk in sorted(ids) if abs(pk) < 2**63)


class Statement(Generic[M]):
    """A queryset's SQL, with what is needed to turn its rows into values or models."""

    def __init__(self, queryset: QuerySet[M, Any], *, plan_by_ids: bool) -> None:
        self._model, self._plan_by_ids = queryset.model, plan_by_ids
        self._bound: Mapping[str, Any] = {}
        compiler: Any = queryset.query.chain().get_compiler(DEFAULT_DB_ALIAS, elide_empty=False)
        sql, params = compiler.as_sql()
        self._template = sql.replace("%%", "%%%%")  # psycopg formats it a second time.
        # Inline the constants: a prepared plan uses a partial index only when it sees the literal.
        self._slots = [p if isinstance(p, Parameter | Ids) else _literal(p) for p in params]
        columns = [column for column, _sql, _alias in compiler.select]
        self._converters = compiler.get_converters(columns)
        self._annotations = compiler.annotation_col_map
        info = compiler.klass_info if queryset.query.default_cols else {"select_fields": ()}
        self._own_columns = info["select_fields"]
        self._own_names = [columns[index].target.attname for index in self._own_columns]
        self._related = get_related_populators(info, compiler.select, DEFAULT_DB_ALIAS)

    def bind(self, values: Mapping[str, Any]) -> Self:
        """Return a copy that is passed these values whenever it runs."""
        bound = copy(self)
        bound._bound = values
        return bound

    def values(self, **values: Any) -> list[Any]:
        """Run it and return its rows, as `values_list` would."""
        rows = prepared.run(*self._fill({**self._bound, **values}))
        if not self._converters:
            return rows
        database: Any = connections[DEFAULT_DB_ALIAS]  # Converting needs a compiler, but no query.
        converter = database.ops.compiler("SQLCompiler")(None, database, DEFAULT_DB_ALIAS)
        return [tuple(row) for row in converter.apply_converters(rows, self._converters)]

    def models(self, **values: Any) -> list[M]:
        """Run it and return instances, with their annotations and `select_related` records."""
        found = []
        for row in self.values(**values):
            own = [row[index] for index in self._own_columns]
            record = self._model.from_db(DEFAULT_DB_ALIAS, self._own_names, own)
            for related in self._related:
                related.populate(row, record)
            for name, index in self._annotations.items():
                setattr(record, name, row[index])
            found.append(record)
        return found

    def _fill(self, values: Mapping[str, Any]) -> tuple[str, list[Any]]:
        """Return the SQL and the parameters for one run."""
        pieces, params = [], []
        for slot in self._slots:
            if isinstance(slot, str):
                pieces.append(slot)
            elif isinstance(slot, Parameter):
                pieces.append("%s")
                params.append(values[slot.name])
            elif self._plan_by_ids and (ids := slot.joined(values)):
                pieces.append(ids)
            else:
                pieces.append("SELECT unnest(%s::bigint[])")
                params.append(f"{{{slot.joined(values)}}}")
        return self._template % tuple(pieces), params


def statement(
    build: Callable[..., QuerySet[M, Any]], *, plan_by_ids: bool = False
) -> Callable[..., Statement[M]]:
    """Decorate a function that builds a queryset, so that it returns a cached `Statement`.

    The arguments are the cache's key, so the queryset must depend on them alone.

    One plan serves every run, which suits finding a few rows by key. With `plan_by_ids`,
    PostgreSQL is shown the `Ids` of each run and plans for them. A list needs that, since the best
    way to its first page differs between a large office and a small one.
    """

    @lru_cache(maxsize=CACHE_SIZE)
    def compile_once(language: str, *key: Hashable) -> Statement[M]:
        with connection.execute_wrapper(_refuse_to_read):
            return Statement(build(*key), plan_by_ids=plan_by_ids)

    return lambda *key: compile_once(get_language(), *key)


def output_field(queryset: QuerySet[Any], lookup: str) -> "Field[Any, Any]":
    """Return the type of a queryset's column or annotation."""
    column: Any = F(lookup).resolve_expression(queryset.query.chain())
    field: Field[Any, Any] = column.output_field
    return field


def sql_of(expression: Expression) -> str:
    """Return the SQL of an expression that has no parameters and belongs to no model."""
    query = Query(None)
    compiler = query.get_compiler(connection=connection)
    sql, _params = compiler.compile(expression.resolve_expression(query))
    return str(sql)


def _literal(value: Any) -> str:
    # psycopg would write a member of a TextChoices by its name.
    return quote(str(value) if isinstance(value, str) else value).replace("%", "%%")


def _refuse_to_read(*call: object) -> NoReturn:
    raise RuntimeError("What is read while a statement is built would be cached, and go stale.")
