from collections.abc import Mapping
from contextlib import suppress
from typing import Any

from django.core.exceptions import EmptyResultSet
from django.db.models import Field, QuerySet
from django.db.models.expressions import RawSQL

from workbench.authority.models import Gate
from workbench.database.compiled import Plan, Statement

# A list, or its parts. Each part's count stops early, which that of their union would not.
Counted = QuerySet[Any] | list[QuerySet[Any]]


class Counts:
    """Sizes such as "12" or "99+", in one statement whose cost does not grow with the lists."""

    def __init__(self, lists: Mapping[str, Counted], *, up_to: int = 99) -> None:
        self.keys, self.up_to = list(lists), up_to
        sizes = [_size(rows, up_to + 1) for rows in lists.values()]
        self.statement = Statement(Gate.objects.values_list(*sizes), Plan.OWN)  # It has one row.

    def read(self, **given: Any) -> dict[str, str]:
        if not self.keys:
            return {}
        (sizes,) = self.statement.values(**given)
        return {
            key: f"{self.up_to:,}+" if size > self.up_to else f"{size:,}"
            for key, size in zip(self.keys, sizes, strict=True)
        }


def _size(rows: Counted, most: int) -> RawSQL:
    counts = ["0"]
    values: list[Any] = []
    for part in rows if isinstance(rows, list) else [rows]:
        with suppress(EmptyResultSet):
            sql, params = part.order_by().values("pk")[:most].query.sql_with_params()
            counts.append(f"(SELECT count(*) FROM ({sql}) t)")
            values += params
    # An `IntegerField` has a converter, which would keep a second copy of this text.
    return RawSQL(" + ".join(counts), values, Field())
