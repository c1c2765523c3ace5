from datetime import date
from zipfile import ZipFile

import pytest

from tests.workbench.tables.workbooks import rewrite
from workbench.tables import BadFile, Column, Limits

COLUMNS = [Column("code", required=True), Column("name", required=True), Column("note")]
TABLE = [["code", "name", "note"], ["007", "Zoë"], ["008", "Ola"]]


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
        (lambda sheet: sheet.write("XFD900000", "x"), "16,384 columns.* 20,000,000 cells"),
        (lambda sheet: sheet.write("A1048576", "x"), "more than 1,000,000 rows"),
        (lambda sheet: sheet.merge_range("C2:C3", "both"), "Row 2, column note: .* merged"),
        (lambda sheet: sheet.write("B1", "title"), "Row 1, column name: This column is required"),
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


def test_every_other_sheet_that_holds_something_is_named(read, workbook):
    near_miss = [["code", "title"], ["009", "Kim"]]
    path = workbook(near_miss, TABLE, [], [[5]], TABLE, edit=lambda sheet: sheet.hide())
    assert read(path, COLUMNS).unread_sheets == ["Sheet1", "Sheet4", "Sheet5 (hidden)"]


def test_a_refused_header_says_which_sheet_it_is_on(read, workbook):
    path = workbook([["code", "title"]], TABLE, edit=lambda sheet: sheet.hide())
    with pytest.raises(BadFile, match=r"“Sheet1” comes nearest.* Sheet2 \(hidden\)"):
        read(path, COLUMNS)


@pytest.mark.parametrize(
    "edit",
    [
        lambda sheet: sheet.write_formula("B1", "=1+1", None, ""),
        lambda sheet: sheet.write("XFD1048576", "x"),
        lambda sheet: sheet.merge_range("A1:A9", "x"),
    ],
)
def test_a_fault_on_a_sheet_that_is_not_read_refuses_nothing(read, workbook, edit):
    table = read(workbook(TABLE, [], edit=edit), COLUMNS)
    assert [row.problems for row in table] == [[], []]
    assert table.unread_sheets == ["Sheet2"]


@pytest.mark.parametrize(
    ("old", "new"),
    [
        (b"xl/", b"book/"),
        (b"xl/", b""),
        (b"workbook.xml", b"main.xml"),
        (b'Target="worksheets/', b'Target="/xl/worksheets/'),
    ],
)
def test_a_workbooks_parts_may_have_other_names(read, workbook, old, new):
    path = workbook(TABLE, edit=lambda sheet: sheet.write_formula("C3", "=1+1"))
    sound, formula = read(rewrite(path, old, new), COLUMNS)
    assert (sound.values["name"], sound.problems) == ("Zoë", [])
    assert "C3 has never been calculated" in formula.problems[0].message


def test_a_heading_merged_over_a_row_that_names_no_column_is_refused(read, workbook):
    rows = [[None, "name", "Extras"], [None, None, "Shoe size"], ["007", "Zoë", 9]]
    path = workbook(rows, edit=lambda sheet: sheet.merge_range("A1:A2", "code"))
    with pytest.raises(BadFile, match=r"Row 1, column code: .* all the headings in one row"):
        read(path, COLUMNS)


def test_headings_merged_over_two_rows_are_read(read, workbook):
    def edit(sheet):
        sheet.merge_range("A1:A2", "code")
        sheet.merge_range("B1:C1", "Child")

    path = workbook([[], [None, "name", "note"], ["007", "Zoë", "x"]], edit=edit)
    assert list(read(path, COLUMNS)) == [(3, {"code": "007", "name": "Zoë", "note": "x"}, [])]


@pytest.mark.parametrize("sheets", [(TABLE[:1], TABLE), (TABLE, TABLE[:1])])
def test_a_blank_copy_of_the_table_is_no_second_table(read, workbook, sheets):
    assert read(workbook(*sheets), COLUMNS).row_count == 2
