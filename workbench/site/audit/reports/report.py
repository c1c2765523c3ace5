from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from django.db.models import QuerySet

from workbench.authority.standing import Standing
from workbench.locale.lazy import StrOrPromise
from workbench.pages.columns import Column
from workbench.pages.filters import Inputs


@dataclass(frozen=True)
class Figures:
    chart_title: StrOrPromise
    chart: Sequence[tuple[StrOrPromise, int]]
    table_title: StrOrPromise
    header: Sequence[StrOrPromise]
    table: Sequence[Sequence[Any]]  # A name and then numbers, the row that matters most first.


@dataclass(frozen=True)
class Report:
    slug: str
    title: StrOrPromise
    question: StrOrPromise
    empty: StrOrPromise
    rows: Callable[[Standing, Inputs], QuerySet[Any]]  # They start from `visible_to`.
    figures: Callable[[QuerySet[Any], Standing], Figures]
    route: str
    columns: Sequence[Column]
    sort: str
    office: str  # The lookup from a row to its office.
    topics: str
    annotations: Callable[[], Mapping[str, Any]] = dict  # For its columns.
