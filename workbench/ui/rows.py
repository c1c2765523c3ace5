"""A list's rows, described in such a way that their statement can be compiled once."""

import io
import pickle
from collections.abc import Callable, Hashable, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from django.db.models import Field, Q, QuerySet
from django.utils.timezone import get_current_timezone_name
from django.utils.translation import get_language

from workbench.authority.access import AccessContext

# What is slow to build, or mentions `now`, is best given as a module's function. It is called with
# an `Outlook`, only when a statement is compiled, and must depend on its arguments alone.
Source = QuerySet[Any] | Callable[[AccessContext], QuerySet[Any]]
Condition = Q | Callable[[AccessContext], Q]


@dataclass(frozen=True, eq=False)
class Rows:
    """Two are equal only if they are made of the same parts, down to every value."""

    source: Source
    conditions: tuple[Condition, ...] = ()
    annotations: Callable[[], Mapping[str, Any]] = dict

    def build(self, access: AccessContext) -> QuerySet[Any]:
        rows = self.source(access) if callable(self.source) else self.source
        for each in self.conditions:
            rows = rows.filter(each(access) if callable(each) else each)
        annotated: QuerySet[Any] = rows.annotate(**self.annotations())
        return annotated

    @cached_property
    def _key(self) -> Hashable:
        written = io.BytesIO()
        try:
            _Describer(written).dump((self.source, self.conditions, self.annotations))
        except (pickle.PicklingError, AttributeError, TypeError):
            return object()  # Nothing tells what a closure holds, so it is compiled each time.
        return written.getvalue(), get_language(), get_current_timezone_name()

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Rows) and self._key == other._key

    def __hash__(self) -> int:
        return hash(self._key)


class _Describer(pickle.Pickler):
    """What it writes is only compared, and never loaded."""

    def reducer_override(self, obj: Any) -> Any:
        if isinstance(obj, QuerySet):  # Pickling it would read its rows.
            return type(obj), (obj.model, obj.query)
        if isinstance(obj, Field) and not hasattr(obj, "model"):  # Each has a serial number.
            return type(obj), obj.deconstruct()
        return NotImplemented
