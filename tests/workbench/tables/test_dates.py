from datetime import date, datetime, time

import pytest

from workbench.tables import BadFile, Column, ColumnKind

DUE = Column("due", ColumnKind.DATE)
MONTH = Column("month", ColumnKind.MONTH)


@pytest.mark.parametrize(
    "cell",
    [
        "2026-09-03",
        "2026/9/3",
        "20260903",
        "3 Sep 2026",
        "03-SEP-2026",
        "Sept. 3rd, 2026",
        "Thursday, September 3, 2026",
        "2026-09-03 00:00:00",
        "2026-09-03T00:00:00.000Z",
        "Sep 3 2026 12:00 AM",
        "2026. 9. 3.",
        "2026년 9월 3일 목요일",
        "2026-09-03 오전 12:00:00",
        20260903,
        date(2026, 9, 3),
    ],
)
def test_a_date_with_one_meaning_needs_no_order(outcomes, cell):
    assert outcomes(DUE, cell) == [date(2026, 9, 3)]


@pytest.mark.parametrize(
    ("cell", "cause"),
    [
        ("8/31/25", "two-digit year"),
        ("31-Aug-25", "two-digit year"),
        ("2026-09-03 23:00", "time of day"),
        ("2026-09-03 12:00", "time of day"),
        (datetime.combine(date(2026, 9, 3), time(23)), "time of day"),
        ("2026-09-03 오후 12:00:00", "time of day"),
        ("45900", "day number"),
        (45900, "day number"),
        ("2026-02-29", "not a day in the calendar"),
        ("2026-31-01", "not a day in the calendar"),
        ("13/13/2026", "not a day in the calendar"),
        ("9999-12-31", "between the years"),
        ("September 2026", "not a date"),
        ("2026-09-1²", "not a date"),
        ("3 mars 2026", "not a date"),
        (True, "not a date"),
    ],
)
def test_a_date_that_would_need_a_guess_is_a_problem(outcomes, cell, cause):
    assert cause in outcomes(DUE, cell)[0]


@pytest.mark.parametrize(
    ("cells", "order", "first"),
    [
        (["1/2/2026", "1/31/2026"], None, date(2026, 1, 2)),
        (["01.02.2026", "31.01.2026"], None, date(2026, 2, 1)),
        (["1/2/2026"], "mdy", date(2026, 1, 2)),
        (["1/2/2026"], "dmy", date(2026, 2, 1)),
        (["2/2/2026"], None, date(2026, 2, 2)),
        (["2026-01-02"], "dmy", date(2026, 1, 2)),
        ([date(2026, 1, 2), date(2026, 1, 20), "31/01/2026"], None, date(2026, 1, 2)),
    ],
)
def test_the_order_comes_from_the_file_or_the_option(outcomes, cells, order, first):
    assert outcomes(DUE, *cells, date_order=order)[0] == first


def test_one_column_settles_the_order_for_another(read):
    [row] = read("due,end\n1/2/2026,31/1/2026\n", [DUE, Column("end", ColumnKind.DATE)])
    assert row.values["due"] == date(2026, 2, 1)


@pytest.mark.parametrize(
    ("cells", "order", "cause"),
    [
        (["2026-01-31", "1/2/2026"], None, "Row 3, column due: “1/2/2026”.*--date-order mdy or"),
        (["1/2/2026", "31/2/2026"], None, "--date-order"),
        (["1/31/2026", "31/1/2026"], None, "Row 3.* day first, but “1/31/2026” in row 2 has the m"),
        (["31/1/2026"], "mdy", "Row 2.* day first, but the date order was given as mdy"),
        ([date(2026, 1, 2), "31/01/2026"], None, "Row 3.* may have swapped"),
    ],
)
def test_an_unsettled_or_contradicted_order_is_refused(outcomes, cells, order, cause):
    with pytest.raises(BadFile, match=cause):
        outcomes(DUE, *cells, date_order=order)


@pytest.mark.parametrize(
    "cell", ["2027-02", "2027/2", "2027년 2월", "2027-02-01", date(2027, 2, 1)]
)
def test_a_month_may_have_become_its_first_day(outcomes, cell):
    assert outcomes(MONTH, cell) == [date(2027, 2, 1)]


@pytest.mark.parametrize("cell", ["2027-13", "Feb-27", "1/2/2027", 2027.1, date(2027, 2, 27)])
def test_a_month_that_would_need_a_guess_is_a_problem(outcomes, cell):
    assert "is not a month" in outcomes(MONTH, cell)[0]
