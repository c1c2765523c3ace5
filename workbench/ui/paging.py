"""Paging by key, so that a deep page is as quick as the first and no row is skipped or repeated."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import partial
from typing import Any, NamedTuple

from django.contrib.postgres.expressions import ArraySubquery
from django.contrib.postgres.fields import ArrayField
from django.core.exceptions import ValidationError
from django.db.models import BigIntegerField, Expression, Field, Func, OuterRef, Q, QuerySet, Value
from django.db.models.functions import Cast
from django.db.models.lookups import GreaterThan, LessThan

from workbench.authority import shapes
from workbench.authority.access import AccessContext
from workbench.database import compiled

PAGE_SIZE = 50

# A module-level function here is compiled, so it is called with a `Shape` (see `authority.shapes`).
Source = QuerySet[Any] | Callable[[AccessContext], QuerySet[Any]]
Condition = Q | Callable[[AccessContext], Q]
Annotations = Callable[[], Mapping[str, Any]]


@dataclass(frozen=True)
class Rows:
    """The rows of a source that meet a condition."""

    source: Source
    condition: Condition
    annotations: Annotations = dict
    chosen: Q = field(default_factory=Q)  # What was chosen from the list's filter menus.

    def build(self, access: AccessContext) -> QuerySet[Any]:
        condition = self.condition(access) if callable(self.condition) else self.condition
        found = queryset_of(self.source, access).filter(self.chosen).filter(condition)
        annotated: QuerySet[Any] = found.annotate(**self.annotations())
        return annotated

    @property
    def is_reusable(self) -> bool:
        """Whether another request can describe equal rows, so that compiling them would pay."""
        return not any(map(_is_for_one_request, (self.source, self.condition, self.annotations)))


def queryset_of(source: Source, access: AccessContext) -> QuerySet[Any]:
    return source(access) if callable(source) else source


def _is_for_one_request(part: object) -> bool:
    return isinstance(part, QuerySet | partial) or bool(getattr(part, "__closure__", None))


@dataclass(frozen=True)
class Order:
    """A sort by one column, then by id."""

    lookup: str
    descending: bool

    def reversed(self) -> "Order":
        return Order(self.lookup, not self.descending)

    def sort(self, rows: QuerySet[Any]) -> QuerySet[Any]:
        sign = "-" if self.descending else ""
        return rows.order_by(f"{sign}{self.lookup}", f"{sign}pk")

    def beyond(self, key: Expression, pk: Expression) -> Q:
        """Match the rows that come after the one with this sort key and id.

        It is one comparison, which an index can seek to even among a million equal keys. No index
        holds a column of another table with this one's id, so such a column is also tested alone.
        """
        past, from_key = (LessThan, "lte") if self.descending else (GreaterThan, "gte")
        beyond = Q(past(_Pair(self.lookup, "pk"), _Pair(key, pk)))
        return beyond & Q((f"{self.lookup}__{from_key}", key)) if "__" in self.lookup else beyond


class _Pair(Func):
    function = "ROW"
    output_field = Field()


class Split(NamedTuple):
    """Says that each row's `lookup` is one of a few records, and an index is sorted within each.

    No index is sorted across them, so a page is picked from the first page of each.
    """

    lookup: str
    among: QuerySet[Any]

    def first_of_each(self, in_order: QuerySet[Any], limit: int) -> QuerySet[Any]:
        of_one = in_order.filter((self.lookup, OuterRef("pk"))).values("pk")[:limit]
        page = Cast(ArraySubquery(of_one), ArrayField(BigIntegerField()))  # It may be a bare NULL.
        ids = Func(page, function="unnest", output_field=BigIntegerField())
        found: QuerySet[Any] = in_order.model._default_manager.all()
        return found.filter(pk__in=self.among.values(ids=ids))


@dataclass(frozen=True)
class Page:
    """One page of a list. A position is a row's id and its sort key, joined by "~"."""

    rows: list[tuple[Any, ...]]  # The id, then the values asked for.
    before: str  # The first row's position, if there is a previous page.
    after: str  # The last row's position, if there is a next page.


def page_of(
    access: AccessContext,
    rows: Rows,
    order: Order,
    lookups: Sequence[str],
    *,
    after: str,
    before: str,
    split: Split | None = None,
) -> Page:
    """Return the page that ends before one position or starts after the other, or the first."""
    limit = PAGE_SIZE + 1  # The extra row shows that there are more.
    start = None
    if rows.is_reusable and not (after or before or split):
        found = _compiled_first_page(access, rows, order, tuple(lookups), limit).values()
    else:
        queryset = rows.build(access)
        if start := _parse_position(before or after, queryset, order):
            order = order.reversed() if before else order
            queryset = queryset.filter(order.beyond(*start))
        if split:
            queryset = split.first_of_each(order.sort(queryset), limit)
            queryset = queryset.annotate(**rows.annotations())
        found = list(_first_rows(queryset, order, lookups, limit))
    has_more, found = len(found) > PAGE_SIZE, found[:PAGE_SIZE]
    has_previous, has_next = bool(start), has_more
    if start and before:
        found.reverse()
        has_previous, has_next = has_more, True
    return Page(
        rows=[row[1:] for row in found],
        before=f"{found[0][1]}~{found[0][0]}" if found and has_previous else "",
        after=f"{found[-1][1]}~{found[-1][0]}" if found and has_next else "",
    )


def _parse_position(position: str, rows: QuerySet[Any], order: Order) -> tuple[Value, Value] | None:
    """Return a position's sort key and id, or None if it is blank or a bookmark has mangled it."""
    pk, _, text = position.partition("~")
    try:
        row_id, column = int(pk), compiled.output_field(rows, order.lookup)
        column.run_validators(key := column.to_python(text))
    except (ValueError, ValidationError):
        return None
    return Value(key, Field()), Value(row_id, Field())


def _first_rows(
    rows: QuerySet[Any], order: Order, lookups: Sequence[str], limit: int
) -> QuerySet[Any, Any]:
    return order.sort(rows).values_list(order.lookup, "pk", *lookups)[:limit]


def _first_page(
    access: AccessContext, rows: Rows, order: Order, lookups: Sequence[str], limit: int
) -> QuerySet[Any, Any]:
    return _first_rows(rows.build(access), order, lookups, limit)


_compiled_first_page = shapes.statement(_first_page, plan_by_ids=True)
