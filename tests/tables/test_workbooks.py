from datetime import date
from zipfile import ZipFile

import pytest

from workbench.tables import BadFile, Column, Limits

COLUMNS = [Column("code", required=True), Column("name", required=True), Column("note")]
TABLE = [["code", "name", "note"], ["007", "Zoë"], ["008", "Ola"]]


def rewrite(path, old, new):
    with ZipFile(path) as archive:
        parts = {name: archive.read(name) for name in archive.namelist()}
    assert any(old in part for part in parts.values())
    with ZipFile(path, "w") as archive:
        for name, part in parts.items():
            archive.writestr(name, part.replace(old, new))
    return path


def test_the_sheet_with_the_header_is_read_wherever_the_table_sits(read, workbook):
    offset = [[], [], *([None, *row] for row in TABLE)]
    rows = read(workbook([], [["Name", "May report"]], offset, [["Notes"]]), COLUMNS)
    assert [(row.number, row.values["code"]) for row in rows] == [(4, "007"), (5, "008")]


def test_several_sheets_with_the_header_are_refused_unless_the_others_are_hidden(read, workbook):
    assert read(workbook(TABLE, TABLE, edit=lambda sheet: sheet.hide()), COLUMNS).row_count == 2
    with pytest.raises(BadFile, match=r"Several sheets .* “Sheet1”, “Sheet2”"):
        read(workbook(TABLE, TABLE), COLUMNS)


@pytest.mark.parametrize(
    ("edit", "cause"),
    [
        (lambda sheet: sheet.write("XFD900000", "x"), "900,000 rows and 16,384 columns"),
        (lambda sheet: sheet.write("A1048576", "x"), "more than 1,000,000 rows"),
        (lambda sheet: sheet.merge_range("C2:C3", "both"), "Row 2, column note: .* merged"),
        (lambda sheet: sheet.write("B1", "title"), "Row 1, column name: The header lacks"),
        (lambda sheet: sheet.write_formula("C2", "=1+1", None, ""), "C2 has never been calculated"),
    ],
)
def test_a_sheet_that_cannot_be_trusted_is_refused(read, workbook, edit, cause):
    with pytest.raises(BadFile, match=cause):
        read(workbook(TABLE, edit=edit), COLUMNS)


def test_a_false_dimension_neither_hides_a_huge_range_nor_makes_one(read, workbook):
    assert read(rewrite(workbook(TABLE), b"A1:C3", b"A1:XFD1048576"), COLUMNS).row_count == 2
    sparse = workbook(TABLE, edit=lambda sheet: sheet.write("XFD900000", "x"))
    with pytest.raises(BadFile, match="too large"):
        read(rewrite(sparse, b"A1:XFD900000", b"A1:C3"), COLUMNS)


def test_a_formula_gives_its_saved_result_and_an_error_is_a_problem(read, workbook):
    def edit(sheet):
        sheet.write_formula("C2", "=1+1", None, 2)
        sheet.write_formula("C3", "=1/0", None, "#DIV/0!")

    result, error = read(workbook(TABLE, edit=edit), COLUMNS)
    assert result.values["note"] == "2"
    assert str(error.problems[0]).startswith("Row 3, column note: The spreadsheet shows the error")


def test_a_value_beyond_the_header_is_a_problem_of_its_row_only(read, workbook):
    rows = read(workbook(TABLE, edit=lambda sheet: sheet.write("E3", "x")), COLUMNS)
    assert [len(row.problems) for row in rows] == [0, 1]


def test_the_unpacked_size_counts(read, workbook):
    path = workbook(TABLE)
    with pytest.raises(BadFile, match=r"Unpacked, .* Save it as CSV"):
        read(path, COLUMNS, Limits(bytes=path.stat().st_size))


def test_an_empty_workbook_is_refused(read, workbook):
    with pytest.raises(BadFile, match="empty"):
        read(workbook([]), COLUMNS)


@pytest.mark.parametrize(
    "damage",
    [
        lambda path: path.read_bytes()[:2000],
        lambda path: path.read_bytes()[:100] + bytes(50) + path.read_bytes()[150:],
        lambda path: rewrite(path, b"</sheetData>", b"<row><c"),
    ],
)
def test_a_damaged_workbook_is_refused(read, workbook, damage):
    with pytest.raises(BadFile, match="damaged"):
        read(damage(workbook(TABLE)), COLUMNS)


def test_a_date_that_crashes_the_library_is_damage(read, workbook):
    path = workbook([*TABLE, ["009", "Kim", date(2026, 1, 31)]])
    with pytest.raises(BadFile, match="damaged"):
        read(rewrite(path, b"<v>46053<", b"<v>-1e308<"), COLUMNS)


def test_another_kind_of_archive_is_refused(read, tmp_path):
    with ZipFile(tmp_path / "files.xlsx", "w") as archive:
        archive.writestr("table.csv", "code,name")
    with pytest.raises(BadFile, match="not an XLSX workbook"):
        read(tmp_path / "files.xlsx", COLUMNS)
