"""A workbook's number is read as the person who formatted it sees it."""

import pytest
from xlsxwriter import Workbook

from workbench.tables import Column, ColumnKind

AMOUNT, REFERENCE = Column("amount", ColumnKind.MONEY), Column("reference")


@pytest.fixture
def outcome(read, tmp_path):
    def outcome(column, number, code, **conventions):
        path = tmp_path / "book.xlsx"
        with Workbook(path) as book:
            sheet = book.add_worksheet()
            sheet.write("C2", column.name)
            sheet.write("C3", number, book.add_format({"num_format": code}))
        [row] = read(path, [column], **conventions)
        return row.problems[0].message if row.problems else str(row.values[column.name])

    return outcome


@pytest.mark.parametrize(
    ("code", "unit"),
    [
        ("[$€-407] #,##0.00", "EUR"),
        ("#,##0.00\\ [$€-x-euro2];[Red]-#,##0.00", "€"),
        ('#,##0.00 "€"', "€"),
        ("\\£#,##0", "£"),
        ("¥#,##0", "¥"),
        ("[$EUR] 0.00", "EUR"),
        ('0.00 "zł"', "zł"),
        ('"R$" 0.00', "R$"),
        ('_-* #,##0.00\\ "kr"_-;\\-* #,##0.00\\ "kr"_-;_-* "-"??\\ "kr"_-;_-@_-', "kr"),
        ("[$$-1009]#,##0.00", "CAD"),
        ("[$$-en-AU]#,##0.00", "AUD"),
        ('[<100]0.00;"€"0', "€"),
        ("0%", "%"),
        (10, "%"),
    ],
)
def test_an_amount_shown_in_another_unit_is_refused(outcome, code, unit):
    assert f"in “{unit}”, and amounts must be in USD" in outcome(AMOUNT, 612.5, code)


@pytest.mark.parametrize(
    ("code", "currency"),
    [
        ("General", "USD"),
        ("0", "USD"),
        ('"$"0', "USD"),
        ("$#,##0.00;[Red]($#,##0.00)", "USD"),
        ("[$$-409]#,##0.00", "USD"),
        ("[$-407]#,##0.00", "USD"),
        ("[$USD] #,##0.00", "USD"),
        ('_("$"* #,##0.00_);_("$"* \\(#,##0.00\\);_("$"* "-"??_);_(@_)', "USD"),
        ("#,##0.00_€", "USD"),
        ('$0.00" per month"', "USD"),
        ("0000.00", "USD"),
        ("0.00E+00", "USD"),
        (44, "USD"),
        ("[$€-407] #,##0.00", "EUR"),
        ("[$€-409] #,##0.00", "EUR"),
        ("[$$-1009]#,##0.00", "CAD"),
    ],
)
def test_an_amount_shown_in_the_agencys_currency_or_in_none_is_read(outcome, code, currency):
    assert outcome(AMOUNT, 612.5, code, currency=currency) == "612.50"


@pytest.mark.parametrize(
    ("number", "code", "shown"),
    [
        (123, "00000", "00123"),
        (1234567, "00000", "1234567"),
        (0, "000", "000"),
        (123, "[$-409]00000;@", "00123"),
        (123, "##0000_)", "0123"),
        (1234567, "000\\-00\\-0000", "001-23-4567"),
        (1234, "00000-0000", "00000-1234"),
        (7, '"P-"00', "P-07"),
        (7, '"A-"General', "A-7"),
        (123, '"00"0', "00123"),
        (123, '"0"#', "0123"),
        (1234, "#,##0.00", "1234"),
        (1234, "[$€-407] #,##0.00", "1234"),
        ("A-7", "00000", "A-7"),
    ],
)
def test_an_id_keeps_the_zeros_and_letters_that_its_format_shows(outcome, number, code, shown):
    assert outcome(REFERENCE, number, code) == shown


@pytest.mark.parametrize(
    ("number", "code"), [(123, "[<=99999]00000;00000-0000"), (123, "00000.0"), (1.5, "000")]
)
def test_an_id_whose_format_cannot_be_followed_is_refused(outcome, number, code):
    assert "Format the column as text" in outcome(REFERENCE, number, code)
