"""Paging by key, so that a deep page is as quick as the first and no row is skipped or repeated."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from typing import Any, NamedTuple

from django.contrib.postgres.expressions import ArraySubquery
from django.contrib.postgres.fields import ArrayField
from django.core.exceptions import ValidationError
from django.db.models import BigIntegerField, Expression, Field, Func, OuterRef, Q, QuerySet
from django.db.models.functions import Cast
from django.db.models.lookups import GreaterThan, LessThan

from workbench.authority.access import AccessContext
from workbench.database import compiled
from workbench.database.compiled import Given
from workbench.ui.rows import Rows

PAGE_SIZE = 50
KEY, PK = Given("key"), Given("pk")


@dataclass(frozen=True)
class Order:
    """By one column, then by id."""

    lookup: str
    descending: bool

    def reversed(self) -> "Order":
        return Order(self.lookup, not self.descending)

    def sort(self, rows: QuerySet[Any]) -> QuerySet[Any]:
        sign = "-" if self.descending else ""
        return rows.order_by(f"{sign}{self.lookup}", f"{sign}pk")

    def beyond(self, key: Expression = KEY, pk: Expression = PK) -> Q:
        """As one comparison, which an index can seek to even among a million equal values.

        No index holds a column of another table with this one's id, so that is also tested alone.
        """
        past, from_key = (LessThan, "lte") if self.descending else (GreaterThan, "gte")
        beyond = Q(past(_Pair(self.lookup, "pk"), _Pair(key, pk)))
        return beyond & Q((f"{self.lookup}__{from_key}", key)) if "__" in self.lookup else beyond


class _Pair(Func):
    function = "ROW"
    output_field = Field()


class Split(NamedTuple):
    """That every row's `lookup` is one of a few records, and an index is in order within each.

    No index is in order across them, so a page is picked from the first page of each.
    """

    lookup: str
    among: Rows

    def firsts(self, access: AccessContext, in_order: QuerySet[Any], most: int) -> QuerySet[Any]:
        of_one = in_order.filter((self.lookup, OuterRef("pk"))).values("pk")[:most]
        page = Cast(ArraySubquery(of_one), ArrayField(BigIntegerField()))  # It may be a bare NULL.
        ids = Func(page, function="unnest", output_field=BigIntegerField())
        found: QuerySet[Any] = in_order.model._default_manager.all()
        return found.filter(pk__in=self.among.build(access).values(ids=ids))


@dataclass(frozen=True)
class Page:
    rows: list[tuple[Any, ...]]  # The id, then the values asked for.
    before: str  # Where the previous page ends, if there is one.
    after: str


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
    statement = partial(_page, access.outlook, rows, tuple(lookups), split, PAGE_SIZE + 1)
    start = {}
    if position := before or after:
        pk, _, value = position.partition("~")
        onward = statement(order.reversed() if before else order, True)
        column = onward.fields[0]
        # A position that was mangled in a bookmark leads to the first page.
        with suppress(ValueError, ValidationError):
            column.run_validators(key := column.to_python(value))
            start = {"key": key, "pk": int(pk)}
    if is_first := not start:
        onward, before = statement(order, False), ""
    found = onward.values(now=access.now, **start)
    more = len(found) > PAGE_SIZE
    found = found[:PAGE_SIZE][:: -1 if before else 1]
    has_previous, has_next = (more, True) if before else (not is_first, more)
    return Page(
        rows=[row[1:] for row in found],
        before=f"{found[0][1]}~{found[0][0]}" if found and has_previous else "",
        after=f"{found[-1][1]}~{found[-1][0]}" if found and has_next else "",
    )


@compiled.view
def _page(
    access: AccessContext,
    rows: Rows,
    lookups: Sequence[str],
    split: Split | None,
    most: int,
    walk: Order,
    is_onward: bool,
) -> QuerySet[Any, Any]:
    found = rows.build(access)
    if is_onward:
        found = found.filter(walk.beyond())
    if split:
        found = split.firsts(access, walk.sort(found), most).annotate(**rows.annotations())
    return walk.sort(found).values_list(walk.lookup, "pk", *lookups)[:most]
