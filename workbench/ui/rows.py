"""Describe a list's rows without building their queryset, so that its SQL can be cached."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import partial
from typing import Any

from django.db.models import Q, QuerySet

from workbench.authority.access import AccessContext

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

    def build(self, access: AccessContext) -> QuerySet[Any]:
        condition = self.condition(access) if callable(self.condition) else self.condition
        found = queryset_of(self.source, access).filter(condition)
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
