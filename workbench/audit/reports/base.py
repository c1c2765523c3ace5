from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from django.db.models import QuerySet

from workbench.authority.access import AccessContext
from workbench.lazy import StrOrPromise
from workbench.ui.columns import Column
from workbench.ui.filters import Inputs


@dataclass(frozen=True)
class Figures:
    """The chart and the table above a report's rows."""

    chart_title: StrOrPromise
    chart: Sequence[tuple[StrOrPromise, int]]
    table_title: StrOrPromise
    header: Sequence[StrOrPromise]
    table: Sequence[Sequence[Any]]  # A name and then numbers, the row that matters most first.


@dataclass(frozen=True)
class AuditReport:
    """A ready-made report. To add one, declare it in a module and list that in `REPORTS`."""

    slug: str
    title: StrOrPromise
    question: StrOrPromise
    empty: StrOrPromise
    rows: Callable[[AccessContext, Inputs], QuerySet[Any]]  # It starts from `visible_to`.
    figures: Callable[[QuerySet[Any], AccessContext], Figures]
    route: str
    columns: Sequence[Column]
    sort: str
    office: str  # The lookup from a row to its office.
    topics: str
    annotations: Callable[[], Mapping[str, Any]] = dict  # For its columns.
