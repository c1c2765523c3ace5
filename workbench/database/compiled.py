"""Querysets that are built and compiled once, and run many times.

Building a queryset and planning its joins each take several times as long as running it. Only
the statement is kept: every call reads the database.
"""

from collections.abc import Callable, Hashable, Mapping, Sequence
from enum import Enum, auto
from functools import lru_cache
from typing import Any, Generic, NoReturn, TypeVar

from django.db import DEFAULT_DB_ALIAS, connection
from django.db.models import Expression, Field, Model, QuerySet
from django.db.models.query import get_related_populators  # type: ignore[attr-defined]
from psycopg.sql import quote

from workbench.database import prepared

M = TypeVar("M", bound=Model)
T = TypeVar("T")

MOST_KEPT = 256


class Given(Expression):
    """Stands for a value that is given by name each time the statement runs."""

    def __init__(self, name: str, field: "type[Field[Any, Any]]" = Field) -> None:
        super().__init__(field())
        self.name = name

    def as_sql(self, compiler: Any, connection: Any) -> tuple[str, list[Any]]:
        return "%s", [self]

    def value(self, given: Mapping[str, Any]) -> Any:
        return given[self.name]


class GivenIds(Given):
    """The right side of `__in`. As there, what cannot be an id matches nothing."""

    def as_sql(self, compiler: Any, connection: Any) -> tuple[str, list[Any]]:
        return "(SELECT unnest(%s::bigint[]))", [self]

    def value(self, given: Mapping[str, Any]) -> str:
        ids = [f"{pk:d}" for pk in given[self.name] if pk is not None and abs(pk) < 2**63]
        return "{" + ",".join(ids) + "}"


class Plan(Enum):
    """Which of the database's plans a statement runs by. A kept one lasts until an ANALYZE."""

    SHARED = auto()  # One for any values.
    OWN = auto()  # One for its own values, which are written in. It is kept from the second run.
    FRESH = auto()


class Statement(Generic[M]):
    """It keeps neither the queryset nor its compiler, which are many times its size."""

    def __init__(self, rows: QuerySet[M, Any], plan: Plan) -> None:
        self.model, self.plan, self.has_run = rows.model, plan, False
        compiler: Any = rows.query.chain().get_compiler(DEFAULT_DB_ALIAS, elide_empty=False)
        sql, params = compiler.as_sql()
        self.sql, self.params = _with_values_written_in(sql, params, plan)
        columns = [column for column, _sql, _alias in compiler.select]
        self.fields = [column.output_field for column in columns]
        self.converters = compiler.get_converters(columns)
        self.annotations = compiler.annotation_col_map
        shape = compiler.klass_info if rows.query.default_cols else {"select_fields": ()}
        self.own = shape["select_fields"]
        self.names = [columns[index].target.attname for index in self.own]
        self.related = get_related_populators(shape, compiler.select, DEFAULT_DB_ALIAS)

    def values(self, **given: Any) -> list[Any]:
        """The rows of a `values_list`."""
        params = [each.value(given) if isinstance(each, Given) else each for each in self.params]
        if self.plan is Plan.SHARED or (self.plan is Plan.OWN and self.has_run):
            rows = prepared.run(self.sql, params)
        else:
            with connection.cursor() as cursor:
                cursor.execute(self.sql, params)
                rows = cursor.fetchall()
            self.has_run = True
        if self.converters:
            compiler: Any = connection.ops.compiler("SQLCompiler")
            converter = compiler(None, connection, DEFAULT_DB_ALIAS)  # Converting needs no query.
            return list(converter.apply_converters(rows, self.converters))
        return rows

    def models(self, **given: Any) -> list[M]:
        """Instances, with their annotations and what `select_related` named."""
        found = []
        for row in self.values(**given):
            own = [row[index] for index in self.own]
            record = self.model.from_db(DEFAULT_DB_ALIAS, self.names, own)
            for related in self.related:
                related.populate(row, record)
            for name, index in self.annotations.items():
                setattr(record, name, row[index])
            found.append(record)
        return found


def lookup(build: Callable[..., QuerySet[M, Any]]) -> Callable[..., Statement[M]]:
    """For a statement that finds a few rows by key, so that one plan suits any values."""
    return once(lambda *shape: Statement(build(*shape), Plan.SHARED))


def query(build: Callable[..., QuerySet[M, Any]]) -> Callable[..., Statement[M]]:
    """For a statement whose best plan depends on what it is given."""
    return once(lambda *shape: Statement(build(*shape), Plan.FRESH))


def view(build: Callable[..., QuerySet[M, Any]]) -> Callable[..., Statement[M]]:
    """For a statement whose best plan depends on what it is built of, such as a page of a list."""
    return once(lambda *shape: Statement(build(*shape), Plan.OWN))


def once(build: Callable[..., T]) -> Callable[..., T]:
    """What `build` makes must depend on its arguments, and on nothing else."""

    @lru_cache(maxsize=MOST_KEPT)
    def compile_for(*shape: Hashable) -> T:
        with connection.execute_wrapper(_refuse):
            return build(*shape)

    return compile_for


def _with_values_written_in(sql: str, params: Sequence[Any], plan: Plan) -> tuple[str, list[Any]]:
    """Codes always are: a kept plan can use a partial index only if it sees the index's state."""
    marks, left = [], []
    for each in params:
        if isinstance(each, str) or (plan is Plan.OWN and not isinstance(each, Given)):
            marks.append(quote(str(each) if isinstance(each, str) else each).replace("%", "%%"))
        else:
            marks.append("%s")
            left.append(each)
    return sql.replace("%%", "%%%%") % tuple(marks), left


def _refuse(*call: object) -> NoReturn:
    raise RuntimeError("What is read while a statement is built would be kept, and go stale.")
