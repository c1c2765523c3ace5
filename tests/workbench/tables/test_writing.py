import csv
import io
import re
import unicodedata
from datetime import date, datetime, time
from decimal import Decimal
from itertools import count, islice
from xml.etree import ElementTree
from zipfile import ZipFile
from zoneinfo import ZoneInfo

import pytest
from hypothesis import HealthCheck, example, given, settings
from hypothesis import strategies as st
from python_calamine import CalamineWorkbook

from workbench.tables import Column, ColumnKind, csv_chunks, xlsx_chunks

EVENING = datetime(2026, 1, 31, 21, 30, tzinfo=ZoneInfo("America/Chicago"))


@pytest.mark.parametrize(
    ("cell", "written"),
    [
        ("Zoë", "Zoë"),
        ('a,"b"', '"a,""b"""'),
        ("=1+1", "'=1+1"),
        ("\t@SUM(A1)", "'\t@SUM(A1)"),
        ("-25", "'-25"),
        ("'=1", "''=1"),
        (Decimal("-25.00"), "-25.00"),
        (Decimal("1E+3"), "1000"),
        (-3, "-3"),
        (True, "yes"),
        (False, "no"),
        (None, ""),
        (date(2026, 1, 31), "2026-01-31"),
        (EVENING, "2026-01-31T21:30:00-06:00"),
        (ValueError("=any other object"), "'=any other object"),
    ],
)
def test_csv_keeps_text_as_text_and_numbers_as_numbers(cell, written):
    content = b"".join(csv_chunks(["a", "b"], [[1, cell]], bom=False))
    assert content.decode() == f"a,b\r\n1,{written}\r\n"


def test_csv_streams_and_has_one_byte_order_mark():
    chunks = csv_chunks(["n"], ([n] for n in count()), bom=True)
    assert next(chunks).startswith(b"\xef\xbb\xbfn\r\n0\r\n")
    assert next(chunks)[:1].isdigit()


@pytest.mark.parametrize(
    ("cell", "stored"),
    [
        ("=1+1", "=1+1"),
        ("00123", "00123"),
        (" bell\a _x0041_ ", " bell\a _x0041_ "),
        ("_x0041\r\n_x0042_x0043_", "_x0041\r\n_x0042_x0043_"),
        ("<r>a & b</r>", "<r>a & b</r>"),
        (Decimal("-25.00"), -25.0),
        (True, "yes"),
        (None, ""),
        (date(2026, 1, 31), date(2026, 1, 31)),
        (date(1850, 1, 31), "1850-01-31"),
        (EVENING, datetime.combine(date(2026, 1, 31), time(21, 30))),
    ],
)
def test_xlsx_keeps_each_type(cell, stored):
    book = CalamineWorkbook.from_filelike(io.BytesIO(b"".join(xlsx_chunks("ab", [[1, cell]]))))
    assert book.get_sheet_by_index(0, load_merged_cells=False).to_python()[1] == [1, stored]


@given(st.lists(st.lists(st.text(st.sampled_from('a,"\r\n '), max_size=3), min_size=1), max_size=5))
def test_csv_is_quoted_as_the_standard_library_would(rows):
    expected = io.StringIO()
    csv.writer(expected).writerows([["a"], *rows])
    assert b"".join(csv_chunks(["a"], rows, bom=False)).decode() == expected.getvalue()


def test_csv_tells_apart_values_that_are_equal():
    row = [1, True, Decimal("1.00"), Decimal("1.0"), 1.0, "1"]
    assert b"".join(csv_chunks("abcdef", [row], bom=False)).endswith(b"1,yes,1.00,1.0,1.0,1\r\n")


def sheets_of(chunks):
    book = CalamineWorkbook.from_filelike(io.BytesIO(b"".join(chunks)))
    return [
        book.get_sheet_by_name(name, load_merged_cells=False).to_python()
        for name in book.sheet_names
    ]


def test_every_part_of_a_workbook_is_well_formed_whatever_its_text():
    text = "".join(map(chr, range(0x100))) + "]]>\u2028\ufffe\uffff"
    with ZipFile(io.BytesIO(b"".join(xlsx_chunks([text], [[text]])))) as archive:
        parts = {name: ElementTree.fromstring(archive.read(name)) for name in archive.namelist()}
    written = [each.text for each in parts["xl/worksheets/sheet1.xml"].iterfind(".//{*}t")]
    unescaped = [re.sub("_x(.{4})_", lambda m: chr(int(m[1], 16)), each) for each in written]
    assert unescaped == [text, text]


def test_xlsx_says_in_the_cell_that_it_could_not_hold_it_all():
    ((_header, (cell,)),) = sheets_of(xlsx_chunks(["note"], [["\N{GRINNING FACE}" * 20_000]]))
    assert len(cell.encode("utf-16-le")) <= 2 * 32_767
    assert cell.endswith("[Cut short. The CSV export has all of it.]")


@pytest.mark.parametrize(("rows", "sizes"), [(0, [0]), (4, [4]), (5, [4, 1]), (12, [4, 4, 4])])
def test_rows_past_a_sheets_limit_go_on_in_further_sheets(rows, sizes):
    sheets = sheets_of(xlsx_chunks(["n"], ([n] for n in range(rows)), sheet_rows=5))
    assert [(sheet[0], len(sheet) - 1) for sheet in sheets] == [(["n"], size) for size in sizes]
    assert [n for sheet in sheets for (n,) in sheet[1:]] == list(range(rows))


def test_xlsx_begins_to_arrive_before_the_rows_end():
    chunks = xlsx_chunks(["n"], ([n] for n in count()))
    assert b"".join(islice(chunks, 20)).startswith(b"PK")


COLUMNS = [
    Column("note", multiline=True),
    Column("due", ColumnKind.DATE),
    Column("amount", ColumnKind.MONEY, required=True),
    Column("consent", ColumnKind.YES_NO),
]
# Some runs of these letters are refused as garbled.
LETTERS = st.characters(
    categories=["L", "N"], exclude_characters=list(map(chr, range(0xA1, 0x100)))
)
NOTES = st.text(st.sampled_from("=+-@' \",;|\n") | LETTERS, max_size=9)
ROWS = st.tuples(
    NOTES.map(lambda text: unicodedata.normalize("NFC", text.strip())),
    st.none() | st.dates(date(1900, 1, 1), date(2199, 12, 31)),
    st.decimals(-(10**12), 10**12, places=2),
    st.none() | st.booleans(),
)


@settings(max_examples=50, suppress_health_check=list(HealthCheck))
@given(st.lists(ROWS, max_size=8))
@example([(note, None, Decimal("-25.00"), None) for note in ("=1+1", "'=1", "' -", "'", "Zoë")])
def test_what_is_written_is_read_back_exactly(read, rows):
    header = [column.name for column in COLUMNS]
    for chunks in (csv_chunks(header, rows, bom=False), xlsx_chunks(header, rows)):
        table = read(b"".join(chunks), COLUMNS)
        assert [(tuple(row.values.values()), row.problems) for row in table] == [
            (row, []) for row in rows
        ]
