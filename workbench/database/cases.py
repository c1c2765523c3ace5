"""State a rule once, as a table of filters, and apply it in SQL or to a loaded record."""

from collections.abc import Mapping
from typing import Any, TypeVar

from django.db.models import Case, Q, Value, When

T = TypeVar("T")


def first_match(cases: Mapping[T, Q], record: object, *, default: T) -> T:
    """Return the key of the first filter that the record matches."""
    return next((key for key, condition in cases.items() if matches(condition, record)), default)


def first_match_in_sql(cases: Mapping[str, Q], *, default: Any) -> Case:
    """Return an expression for the key of the first filter that a row matches."""
    return Case(*(When(rows, then=Value(str(key))) for key, rows in cases.items()), default=default)


def matches(condition: Any, record: object) -> bool:
    """Do what `Q.check` does without its query, for equality with the record's own attributes."""
    if not isinstance(condition, Q):
        name, value = condition
        return bool(getattr(record, name) == value)
    combine = {Q.AND: all, Q.OR: any}[condition.connector]
    return combine(matches(part, record) for part in condition.children) != condition.negated
