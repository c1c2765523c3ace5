from datetime import date
from decimal import Decimal
from pathlib import Path

import pytest

from workbench.tables import Column, ColumnKind

SAMPLES = Path(__file__).parents[3] / "samples"
NAMES = {
    ColumnKind.TEXT: "reference subject office caseworker recipient payee_id address"
    " postal_address",
    ColumnKind.CODE: "programme status status_reason channel language",
    ColumnKind.DATE: "status_since start_date paper_due renewal_due per_diem_from",
    ColumnKind.MONEY: "monthly_amount",
    ColumnKind.YES_NO: "consent",
}
COLUMNS = [Column(name, kind) for kind, names in NAMES.items() for name in names.split()]


def test_the_clean_file_gives_typed_values(read):
    table = read(SAMPLES / "agreements.csv", COLUMNS)
    rows = list(table)
    assert (table.row_count, table.ignored_columns) == (len(rows), [])
    assert not any(row.problems for row in rows)
    expected = {
        "reference": "00123",
        "subject": "Zoë Sample",
        "start_date": date(2025, 8, 31),
        "monthly_amount": Decimal("612.50"),
        "per_diem_from": None,
        "status_reason": "",
        "consent": True,
    }
    assert expected.items() <= rows[0].values.items()


@pytest.mark.parametrize(
    "name", ["european-excel.csv", "titled-report.csv", "us-excel.csv", "workbook.xlsx"]
)
def test_a_file_as_saved_equals_the_clean_one(read, name):
    clean = [(row.values, []) for row in read(SAMPLES / "agreements.csv", COLUMNS)]
    saved = read(SAMPLES / "as-saved" / name, COLUMNS)
    assert [(row.values, row.problems) for row in saved] == clean
