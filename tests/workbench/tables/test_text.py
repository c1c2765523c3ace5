from datetime import date

import pytest

from workbench.tables import Column, ColumnKind

TEXT = Column("name", max_length=20)
NOTE = Column("note", multiline=True)
CODE = Column("status", ColumnKind.CODE)
YES_NO = Column("consent", ColumnKind.YES_NO)


@pytest.mark.parametrize(
    ("column", "cell", "value"),
    [
        (TEXT, "00123", "00123"),
        (TEXT, "\xa0\u200b Zoe\u0308\ufeff\t", "Zoë"),
        (TEXT, "12\xa0Main St", "12 Main St"),
        (TEXT, "👩\u200d🎨 ㎡", "👩\u200d🎨 ㎡"),
        (TEXT, "#12", "#12"),
        *((TEXT, name, name) for name in ("Null", "Jäääär", "SÃO JOÃO", "IRMÃ\u2019S", "«Café…»")),
        (TEXT, "'t Hooft", "'t Hooft"),
        (TEXT, "x" * 20, "x" * 20),
        (TEXT, 123.0, "123"),
        (TEXT, 123456789012345, "123456789012345"),
        (TEXT, 12.5, "12.5"),
        (NOTE, "a\r\nb\rc", "a\nb\nc"),
        (CODE, " ACTIVE ", "active"),
        (CODE, "\uff25\uff2e", "en"),
        *((YES_NO, cell, True) for cell in ("YES", "y", "True", "1", "예", 1, True)),
        *((YES_NO, cell, False) for cell in ("No", "N", "FALSE", "0", "아니요", 0, False)),
    ],
)
def test_a_cell_is_tidied(outcomes, column, cell, value):
    assert outcomes(column, cell) == [value]


@pytest.mark.parametrize(
    ("column", "cell", "cause"),
    [
        (TEXT, "a\0", "U+0000"),
        (TEXT, "\x1b[31ma", "U+001B"),
        (TEXT, "a\tb", "tab"),
        (TEXT, "a\nb", "line break"),
        (TEXT, "x" * 21, "21 characters"),
        (TEXT, "NULL", "word for no value"),
        (TEXT, "#N/A", "error #N/A"),
        (TEXT, "#WERT!", "error #WERT!"),
        (TEXT, "1.23457E+11", "shortened a long number"),
        (TEXT, 1234567890123456, "shortened a long number"),
        (TEXT, date(2026, 3, 4), "made this a date"),
        (YES_NO, "maybe", "neither yes nor no"),
        (YES_NO, 2, "neither yes nor no"),
    ],
)
def test_a_damaged_cell_is_a_problem(outcomes, column, cell, cause):
    [message] = outcomes(column, cell)
    assert cause in message
    assert message.isprintable()
