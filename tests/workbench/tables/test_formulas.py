"""A formula gives its result only if a spreadsheet has calculated it."""

import re

import pytest

from tests.workbench.tables.workbooks import rewrite
from workbench.tables import BadFile, Column, ColumnKind

COLUMNS = [Column("code", required=True), Column("amount", ColumnKind.MONEY), Column("note")]
ROWS = [["code", "amount", "note", "extra"], ["A", 600, "x", "x"], ["B", 1, "x", "x"]]
ASKS_TO_CALCULATE = b' fullCalcOnLoad="1"'
NEVER = "The formula in cell B3 has never been calculated. Open the workbook in a spreadsheet"


@pytest.fixture
def with_formula(workbook):
    def with_formula(cell="B3", result=0):
        return workbook(ROWS, edit=lambda sheet: sheet.write_formula(cell, "=B2+50", None, result))

    return with_formula


def problems(table):
    return [str(problem) for row in table for problem in row.problems]


@pytest.mark.parametrize(
    "edits",
    [
        [],
        [(b"</f><v>0</v>", b"</f><v>0.0</v>")],
        [(b"</f><v>0</v>", b"</f>\n  <v>0</v>\n")],
        [(b"</f><v>0</v>", b"</f><v/>"), (ASKS_TO_CALCULATE, b"")],
        [(b"</f><v>0</v>", b"</f>"), (ASKS_TO_CALCULATE, b"")],
        [(b"<f>B2+50</f>", b'<f t="shared" si="0"/>')],
        [(b'<c r="B3"><f>B2+50</f><v>0</v>', b"<c t='str' r='B3'><f>B2+50</f><v></v>")],
        [(ASKS_TO_CALCULATE, b" fullCalcOnLoad='true'")],
        [(re.compile(rb'(<c|<row) r="\w+"'), rb"\1")],
        [
            (re.compile(rb"<(/?)(c|f|v|row)\b(?=[ >])"), rb"<\1x:\2"),
            (b"<worksheet ", b'<worksheet xmlns:x="urn:sheet" '),
        ],
    ],
)
def test_an_uncalculated_formula_is_refused_by_cell(read, with_formula, edits):
    path = with_formula()
    for old, new in edits:
        rewrite(path, old, new)
    [problem] = problems(read(path, COLUMNS))
    assert problem.startswith(f"Row 3, column amount: {NEVER}")


@pytest.mark.parametrize("cell", ["A3", "C3"])
def test_an_uncalculated_formula_is_refused_in_a_text_column(read, with_formula, cell):
    [problem] = problems(read(with_formula(cell), COLUMNS))
    assert f"{cell} has never been calculated" in problem


def test_an_uncalculated_formula_in_an_ignored_column_is_no_fault(read, with_formula):
    assert problems(read(with_formula("D3"), COLUMNS)) == []


def test_a_zero_that_a_spreadsheet_calculated_is_read(read, with_formula):
    *_, row = read(rewrite(with_formula(), ASKS_TO_CALCULATE, b""), COLUMNS)
    assert (str(row.values["amount"]), row.problems) == ("0.00", [])


def test_an_empty_text_that_a_spreadsheet_calculated_is_blank(read, with_formula):
    path = rewrite(with_formula("C3", ""), b'<c r="C3">', b'<c r="C3" t="str">')
    *_, row = read(rewrite(path, ASKS_TO_CALCULATE, b""), COLUMNS)
    assert (row.values["note"], row.problems) == ("", [])


def test_no_result_is_trusted_from_a_workbook_saved_with_calculation_off(read, with_formula):
    path = rewrite(
        with_formula(result=650), ASKS_TO_CALCULATE, b' calcMode="manual" calcOnSave="0"'
    )
    [problem] = problems(read(path, COLUMNS))
    assert "turn on automatic calculation" in problem


def test_a_last_row_of_nothing_but_formulas_is_not_lost(read, workbook):
    def edit(sheet):
        for cell in ("A6", "B6"):
            sheet.write_formula(cell, "=A2", None, "")

    found = problems(read(workbook(ROWS, edit=edit), COLUMNS))
    assert [problem[:19] for problem in found] == ["Row 6, column code:", "Row 6, column amoun"]


def test_an_uncalculated_heading_is_refused(read, with_formula):
    with pytest.raises(BadFile, match=r"Row 1: .* C1 has never been calculated"):
        read(with_formula("C1"), COLUMNS)


def test_a_formula_filled_down_past_the_records_is_named_as_the_cause(read, with_formula):
    assert any("C4 has never been" in each for each in problems(read(with_formula("C4"), COLUMNS)))


def test_a_zero_that_libreoffice_may_only_have_kept_is_refused(read, with_formula):
    def saved_again(result):
        path = rewrite(with_formula(result=result), ASKS_TO_CALCULATE, b"")
        return read(rewrite(path, b'appName="xl"', b'appName="Calc"'), COLUMNS)

    assert problems(saved_again(650)) == []
    [problem] = problems(saved_again(0))
    assert "B3 shows 0, but LibreOffice may not have calculated it" in problem
