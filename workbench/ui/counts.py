"""Count several lists in one query, stopping early so that the cost does not grow with them."""

from collections.abc import Iterable, Sequence
from typing import Any

from django.db.models import Field, Func, QuerySet, Subquery, Value

from workbench.authority.models import Gate

UP_TO = 99

# A list, or parts of it that do not overlap. A part's count stops early, and a union's would not.
Counted = QuerySet[Any] | list[QuerySet[Any]]


class _Count(Subquery):
    template = "(SELECT count(*) FROM (%(subquery)s) AS counted)"
    empty_result_set_value = 0


def count_each(lists: Sequence[Counted], *, up_to: int = UP_TO) -> list[str]:
    """Return the size of each list as it is shown, such as "12" or "99+"."""
    return shown(sizes(lists, up_to=up_to).get(), up_to=up_to) if lists else []


def sizes(lists: Iterable[Counted], *, up_to: int = UP_TO) -> QuerySet[Any, Any]:
    """Return a queryset of one row, which has a number for each list."""
    return Gate.objects.values_list(*(_size(rows, up_to + 1) for rows in lists))  # It has one row.


def shown(numbers: Iterable[int], *, up_to: int = UP_TO) -> list[str]:
    """Return the numbers in the row of `sizes` as they are shown."""
    return [f"{up_to:,}+" if number > up_to else f"{number:,}" for number in numbers]


def _size(rows: Counted, limit: int) -> Func:
    parts = rows if isinstance(rows, list) else [rows]
    counts = [_Count(part.order_by().values("pk")[:limit], Field()) for part in parts]
    return Func(
        Value(0), *counts, template="%(expressions)s", arg_joiner=" + ", output_field=Field()
    )
