from datetime import date, timedelta
from decimal import Decimal
from fractions import Fraction

import pytest
from hypothesis import given
from hypothesis import strategies as st

from reviews.payments.calculation.proration import prorate

JUNE, LONG_AGO = date(2026, 6, 1), date(2020, 1, 1)
ACTIVE = [(LONG_AGO, "active")]


def june(day):
    return JUNE + timedelta(days=day - 1)


def due(month=JUNE, statuses=ACTIVE, terms=((LONG_AGO, "600"),), per_diem=None, places=2):
    terms = [(since, Decimal(amount)) for since, amount in terms]
    found = prorate(month, statuses=statuses, terms=terms, per_diem_from=per_diem, places=places)
    return str(found.amount), found.days


CASES = {
    "a whole month": ({}, "600.00", 30),
    "a whole February": ({"month": date(2027, 2, 1)}, "600.00", 28),
    "a leap February, from its last day": (
        {"month": date(2028, 2, 1), "statuses": [(date(2028, 2, 29), "active")]},
        "20.69",
        1,
    ),
    "a per diem on the 20th": ({"per_diem": june(20)}, "380.00", 19),
    "a per diem on the 1st": ({"per_diem": june(1)}, "0.00", 0),
    "a per diem long before": ({"per_diem": LONG_AGO}, "0.00", 0),
    "a per diem next month": ({"per_diem": june(31)}, "600.00", 30),
    "suspended on the 11th": ({"statuses": [*ACTIVE, (june(11), "suspended")]}, "200.00", 10),
    "suspended for ten days": (
        {"statuses": [*ACTIVE, (june(11), "suspended"), (june(21), "active")]},
        "400.00",
        20,
    ),
    "reinstated from the day of its suspension": (
        {"statuses": [*ACTIVE, (june(11), "suspended"), (june(11), "active")]},
        "600.00",
        30,
    ),
    "a later row with an earlier date": (
        {"terms": [(LONG_AGO, "600"), (june(21), "900"), (june(16), "300")]},
        "450.00",
        30,
    ),
    "pending": ({"statuses": [(LONG_AGO, "pending")]}, "0.00", 0),
    "half a cent": ({"terms": [(LONG_AGO, "100.01")], "per_diem": june(16)}, "50.01", 15),
    "thirds that are rounded only once": (
        {"terms": [(LONG_AGO, "100"), (june(11), "100.03"), (june(21), "100")]},
        "100.01",
        30,
    ),
    "a currency without cents": (
        {"terms": [(LONG_AGO, "500001")], "per_diem": june(16), "places": 0},
        "250001",
        15,
    ),
}


@pytest.mark.parametrize("case", CASES)
def test_a_month_is_due(case):
    facts, amount, days = CASES[case]
    assert due(**facts) == (amount, days)


def test_an_active_day_without_terms_is_an_error_and_not_a_free_day():
    with pytest.raises(ValueError, match="no terms"):
        due(terms=[(june(2), "600")])


DAYS = st.integers(-3, 34).map(june)


@given(
    statuses=st.lists(st.tuples(DAYS, st.sampled_from(["active", "suspended"])), max_size=5),
    cents=st.lists(st.tuples(DAYS, st.integers(0, 10**14 - 1)), max_size=5),
    per_diem=st.none() | DAYS,
)
def test_it_agrees_with_counting_day_by_day(statuses, cents, per_diem):
    statuses, cents = [*ACTIVE, *statuses], [(LONG_AGO, 60_000), *cents]

    def on(day, rows):
        return [value for since, value in rows if since <= day][-1]

    days = [day for day in map(june, range(1, 31)) if day < (per_diem or date.max)]
    shares = [Fraction(on(day, cents), 30) for day in days if on(day, statuses) == "active"]
    expected = Decimal(int(sum(shares) + Fraction(1, 2))).scaleb(-2)

    terms = [(since, Decimal(amount).scaleb(-2)) for since, amount in cents]
    assert due(JUNE, statuses, terms, per_diem) == (str(expected), len(shares))
