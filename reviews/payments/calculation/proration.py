"""What an agreement is due for a month. This is arithmetic only."""

from collections.abc import Sequence
from datetime import date, timedelta
from decimal import ROUND_HALF_UP, Decimal
from itertools import pairwise
from typing import NamedTuple, TypeVar

from reviews.codes import Status

T = TypeVar("T")


class Due(NamedTuple):
    amount: Decimal
    days: int


def last_day_of(month: date) -> date:
    return (month.replace(day=28) + timedelta(days=4)).replace(day=1) - timedelta(days=1)


def in_force(history: Sequence[tuple[date, T]], day: date) -> T | None:
    """Return the value on a day. Rows come as written, and each takes over from its own date."""
    return next((value for since, value in reversed(history) if since <= day), None)


def prorate(
    month: date,
    *,
    statuses: Sequence[tuple[date, str]],
    terms: Sequence[tuple[date, Decimal]],
    per_diem_from: date | None,
    places: int,
) -> Due:
    """Add up the share of each active day before any per diem, and round the sum once."""
    last = last_day_of(month)
    end = min(last + timedelta(days=1), per_diem_from or date.max)
    changes = {since for since, _value in (*statuses, *terms) if month < since < end}
    total, days = Decimal(0), 0
    for first, until in pairwise([month, *sorted(changes), end]):
        if first < until and in_force(statuses, first) == Status.ACTIVE:
            if (monthly := in_force(terms, first)) is None:
                raise ValueError(f"It is active on {first}, but has no terms for that day.")
            length = (until - first).days
            total, days = total + monthly * length, days + length
    amount = (total / last.day).quantize(Decimal(1).scaleb(-places), ROUND_HALF_UP)
    return Due(amount, days)
