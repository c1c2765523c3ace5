import pickle

import pytest

from workbench.tables import MAX_BYTES, BadFile, Column, ColumnKind, Limits, Problem

COLUMNS = [Column("code", required=True), Column("full_name", required=True), Column("note")]
ZOE = {"code": "007", "full_name": "Zoë", "note": ""}


@pytest.mark.parametrize(
    ("content", "number"),
    [
        ("code,full_name\n007,Zoë", 2),
        ("code;full_name\r\n007;Zoë\r\n", 2),
        ("code\tfull_name\r007\tZoë\r", 2),
        ("code|full_name\n007|Zoë\n", 2),
        ('\ufeff"code";"full_name"\n"007";"Zoë"\n', 2),
        ('code, full_name\n007, "Zoë"\n', 2),
        (" Full-Name *,CODE:\nZoë,007\n", 2),
        ("sep=;\ncode;full_name\n007;Zoë\n", 2),
        ('"Big" report; May\nCode,7\n\ncode,full_name\n007,Zoë\n', 5),
        ("code,full_name\n\n , \n007,Zoë\n,,,\n", 4),
        ("code,full_name,\n007,Zoë,\n", 2),
        ("code,full_name,note\n007,Zoë\n", 2),
        ("code,full_name\n007,Zoë\ncode,full_name\n", 2),
        ("\ufeffcode,full_name\n007,Zoë\n\ufeffcode,full_name\n\x1a", 2),
        ('code,full_name\n="007",Zoë\n', 2),
        ("code,full_name\n007,Zoë\n".encode("cp1252"), 2),
        ("code\tfull_name\r\n007\tZoë\r\n".encode("utf-16"), 2),
        ("\ufeffcode,full_name\n007,Zoë\n".encode("utf-16-be"), 2),
    ],
)
def test_layouts_give_the_same_row_with_the_number_a_spreadsheet_shows(read, content, number):
    table = read(content, COLUMNS)
    assert list(table) == list(table) == [(number, ZOE, [])]
    assert (table.row_count, table.ignored_columns) == (1, [])


@pytest.mark.parametrize(
    "header",
    [
        "code,Child,\n,full_name,note",
        "code,full_name,Other\n,,note",
        "code,full_name,Other\ncode,full_name,note",
        "Case,Child,note\ncode,full_name,",
        "Case,Full,\ncode,Name,note",
        "code,Child,\n,Full,Other\n,Name,note",
    ],
)
def test_headings_stacked_over_several_rows_are_one_header(read, header):
    table = read(f"Report\n{header}\n007,Zoë,x\n{header}\n", COLUMNS)
    assert list(table) == [(header.count("\n") + 3, ZOE | {"note": "x"}, [])]
    assert table.ignored_columns == []


def test_a_first_record_that_holds_a_columns_name_is_no_heading(read):
    assert list(read("code,full_name,Type\n007,Zoë,note\n", COLUMNS)) == [(2, ZOE, [])]


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"", "empty"),
        ("\ufeff\r\n \r\n", "empty"),
        (bytes(range(256)), "neither an XLSX workbook nor readable CSV"),
        (b"\0\1\2" * 50, "neither an XLSX workbook nor readable CSV"),
        pytest.param("x" * 2_000_000, "longer than 1,000,000 characters", id="one endless line"),
        ("code,full_name\n007,Zoë".encode("utf-16-le"), "nor readable CSV"),
        ("<html><table><tr><th>code</th><th>full_name</th>", "web page or XML"),
        ("007,Zoë\ncode,full_name\nz1,Ola\n", "Row 1: .* a record, but the header is below it"),
        pytest.param("code,full_name" + "," * 16_383, "Row 1: .* 16,384 columns", id="wide"),
        (b"%PDF-1.7\n", "PDF"),
        (b"\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1", "old .xls workbook, or one with a password"),
        ("007,Zoë\n", "no header .* code, full_name"),
        ("Title\ncode,name\n", "Row 2, column full_name: This column is required"),
        ("code,full_name,Code\n", "Row 1, column code: .* this heading: A and C"),
        ('code,full_name\n1,A\n2,"B\n3,C\n', "Row 3: A quotation mark is not closed"),
        ('code,full_name\n1,"A\n2,"B"\n', "Row 2: A quotation mark is not closed"),
        pytest.param('code,full_name\n1,"A\n' + "2,B\n" * 50_000, "Row 2: .* 131,072", id="long"),
    ],
)
def test_a_file_that_cannot_be_read_is_refused_with_the_cause(read, content, cause):
    with pytest.raises(BadFile, match=cause):
        read(content, COLUMNS)


def test_a_missing_file_is_named(read, tmp_path):
    with pytest.raises(BadFile, match=r"no file at .*absent"):
        read(tmp_path / "absent", COLUMNS)


@pytest.mark.parametrize("line", ["1,Núñez, María,note", "1,Núñez, María,"])
def test_a_stray_delimiter_is_a_problem_of_its_row(read, line):
    stray, sound = read(f"code,full_name,note\n{line}\n007,Zoë,\n", COLUMNS)
    assert str(stray.problems[0]).startswith("Row 2: This row has more cells than the header.")
    assert sound == (3, ZOE, [])


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        (",,Total,9", "row of totals"),
        (",,합 계,9", "row of totals"),
        (",,Page 1 of 1", "only “Page 1 of 1”"),
    ],
)
def test_a_reports_footer_is_one_problem_that_names_it(read, line, cause):
    record, footer = read(f"code,full_name,note,sum\nTotal,Total Care\n{line}\n", COLUMNS)
    [problem] = footer.problems
    assert cause in problem.message
    assert record.problems == []


def test_a_second_table_with_more_columns_does_not_hide_the_first(read):
    first, *others = read("code,full_name\n007,Zoë\n\ncode,full_name,note\n008,Ola,x\n", COLUMNS)
    assert first == (2, ZOE, [])
    assert [len(row.problems) for row in others] == [1, 1]


def test_labels_above_the_header_are_not_taken_for_a_record(read):
    columns = [COLUMNS[0], Column("due", ColumnKind.DATE, required=True)]
    assert read("코드,기한\ncode,due\n007,2026-01-31\n", columns).row_count == 1


def test_extra_columns_are_reported_and_ignored(read):
    table = read(",code,,Shoe size,full_name\n0,007,,9,Zoë\n", COLUMNS)
    assert table.ignored_columns == ["A (no heading)", "Shoe size"]
    assert list(table) == [(2, ZOE, [])]


def test_every_faulty_cell_is_named_and_a_cell_of_two_lines_is_one_row(read):
    columns = [*COLUMNS[:2], Column("note", multiline=True), Column("due", ColumnKind.DATE)]
    _, row = read('code,full_name,note,due\n1,A,"x\ny",\n,#REF!,,soon\n', columns)
    assert [str(problem) for problem in row.problems] == [
        "Row 3, column code: This cannot be blank.",
        "Row 3, column full_name: The spreadsheet shows the error #REF! here, not a value.",
        "Row 3, column due: “soon” is not a date. Write it like 2026-01-31.",
    ]


@pytest.mark.parametrize(
    ("name", "encoding"),
    [
        ("Ÿ€ ½", "cp1252"),
        ("Ирина", "cp1251"),
        ("山田", "cp932"),
        ("김똠", "cp949"),
        ("№ ㎡ ℃ ©®", "utf-8"),
    ],
)
def test_text_is_utf8_or_in_the_legacy_code_page(read, name, encoding):
    legacy = "cp1252" if encoding == "utf-8" else encoding
    [row] = read(f"code,full_name\n1,{name}".encode(encoding), COLUMNS, legacy_encoding=legacy)
    assert row.values["full_name"] == name


@pytest.mark.parametrize("encoding", ["utf-8", "cp1252"])
def test_an_accent_far_into_the_file_is_read(read, encoding):
    content = "code,full_name\n" + f"1,{'a' * 200}\n" * 6000 + "007,Zoë\n"
    assert list(read(content.encode(encoding), COLUMNS))[-1].values == ZOE


@pytest.mark.parametrize("shift", ["1", "11", "111"])
def test_a_long_file_of_wide_characters_is_read(read, shift):
    content = f"code,full_name\n{shift},A\n" + f"1,{'山' * 200}\n" * 2000
    assert list(read(content, COLUMNS))[-1].values["full_name"] == "山" * 200


def test_a_byte_in_another_encoding_is_a_problem_of_its_cell(read):
    content = ("code,full_name\n" + f"1,{'é' * 200}\n" * 3000).encode() + b"2,Zo\xeb\n"
    [problem] = list(read(content, COLUMNS))[-1].problems
    assert (problem.row, problem.column) == (3002, "full_name")
    assert "wrong encoding" in problem.message


@pytest.mark.parametrize(
    "name",
    [
        "김민지".encode("cp949"),
        "Ирина".encode("cp1251"),
        "Zoë".encode() + b"\n2,Ren\xe9e",
        *(text.encode().decode("cp1252").encode() for text in ("Zoë", "김민지", "O\u2019Test")),
        "김민지".encode("cp1252", errors="replace"),
    ],
)
def test_a_name_that_an_encoding_has_garbled_is_never_imported(read, name):
    row, *_ = read(b"code,full_name\n1," + name, COLUMNS)
    assert "wrong encoding" in row.problems[0].message


def test_too_many_bytes_are_refused(read, tmp_path):
    with (tmp_path / "large").open("wb") as file:
        file.truncate(MAX_BYTES + 1)
    with pytest.raises(BadFile, match="more than 250 MB"):
        read(tmp_path / "large", COLUMNS)


def test_too_many_rows_are_refused(read):
    content = "code,full_name\n" + "1,A\n\n" * 3
    assert read(content, COLUMNS, Limits(rows=3)).row_count == 3
    with pytest.raises(BadFile, match="more than 3 rows"):
        read(content + "1,A\n", COLUMNS, Limits(rows=3))


def test_a_refusal_can_cross_from_a_child_process():
    problems = [Problem("Wrong.", 4, "start_date")]
    assert pickle.loads(pickle.dumps(BadFile(problems))).problems == problems
