"""Whatever a file holds, it is read or refused, and what is read is what was written."""

from contextlib import suppress
from datetime import date

from babel.numbers import format_decimal
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from workbench.tables import BadFile, Column, ColumnKind, csv_chunks, xlsx_chunks

COLUMNS = [Column(kind.name.lower(), kind, required=kind is ColumnKind.TEXT) for kind in ColumnKind]
NAMES = [column.name for column in COLUMNS]
DATE_FORMATS = ["%Y-%m-%d", "%Y%m%d", "%m/%d/%Y", "%d.%m.%Y", "%d %b %Y", "%Y년 %m월 %d일"]

PIECES = [
    *"0 1 01 12 13 31 999 2026 46053 ² ٣ E+ Sep Mon th T 12:00 AM 년 월 일 $ 원 #N/A yes".split(),
    *"-./,;()'\"= \t\r\n\0\xa0\ufeff",
]
TYPED = st.lists(st.sampled_from(PIECES) | st.characters(codec="utf-8"), max_size=7).map("".join)
CELLS = TYPED | st.none() | st.floats() | st.integers() | st.datetimes()

quickly = settings(max_examples=100, suppress_health_check=list(HealthCheck))


def reads_or_refuses(read, content):
    """Anything else that is raised fails the test."""
    with suppress(BadFile):
        table = read(content, COLUMNS)
        rows = list(table)
        assert len(rows) == table.row_count
        assert all(str(problem).isprintable() for row in rows for problem in row.problems)
        assert all(row.values["text"] for row in rows if not row.problems)


@quickly
@given(TYPED, st.lists(TYPED).map(",".join), st.sampled_from(["utf-8", "utf-16", "cp949"]))
def test_any_text_around_a_header_is_read_or_refused(read, above, below, encoding):
    reads_or_refuses(read, f"{above}\n{','.join(NAMES)}\n{below}".encode(encoding, "replace"))


@quickly
@given(st.lists(st.tuples(*[CELLS] * len(COLUMNS)), max_size=3))
def test_any_cells_are_read_or_refused(read, rows):
    reads_or_refuses(read, b"".join(csv_chunks(NAMES, rows, bom=False)))
    reads_or_refuses(read, b"".join(xlsx_chunks(NAMES, rows)))


@quickly
@given(st.lists(st.dates(date(1900, 1, 1), date(2199, 12, 31))), st.sampled_from(DATE_FORMATS))
def test_dates_are_read_rightly_or_their_order_is_asked_for(outcomes, days, pattern):
    try:
        read = outcomes(Column("due", ColumnKind.DATE), *(day.strftime(pattern) for day in days))
    except BadFile:
        assert pattern in ("%m/%d/%Y", "%d.%m.%Y")
        assert all(day.day <= 12 for day in days)
    else:
        assert read == days


@quickly
@given(
    st.lists(st.decimals(-(10**7), 10**7, places=2), max_size=4),
    st.sampled_from(["en_US", "de_DE", "fr_FR", "de_CH", "en_IN", "sv_SE"]),
)
def test_amounts_are_read_rightly_or_their_decimal_mark_is_asked_for(outcomes, amounts, locale):
    typed = [format_decimal(amount, locale=locale) for amount in amounts]
    try:
        read = outcomes(Column("amount", ColumnKind.MONEY), *typed)
    except BadFile:
        assert all(amount == int(amount) for amount in amounts)
    else:
        assert read == amounts
