import pytest
from xlsxwriter import Workbook

from workbench.tables import Conventions, Limits, read_table


@pytest.fixture
def read(tmp_path):
    """Reads text, bytes or a path as a table."""

    def read(content, columns, limits=None, **conventions):
        path = content
        if isinstance(content, str | bytes):
            path = tmp_path / "upload"
            path.write_bytes(content.encode() if isinstance(content, str) else content)
        return read_table(path, columns, Conventions(**conventions), limits or Limits())

    return read


@pytest.fixture
def workbook(tmp_path):
    """Saves sheets of rows under a misleading name. `edit` may change the last sheet."""

    def workbook(*sheets, edit=None):
        path = tmp_path / "workbook.csv"
        with Workbook(path, {"default_date_format": "yyyy-mm-dd"}) as book:
            for rows in sheets:
                sheet = book.add_worksheet()
                for number, row in enumerate(rows):
                    sheet.write_row(number, 0, row)
            if edit:
                edit(sheet)
        return path

    return workbook


@pytest.fixture
def outcomes(read, workbook):
    """One column's values, or its problems' messages. Cells that are all text go through CSV."""

    def outcomes(column, *cells, **conventions):
        if all(isinstance(cell, str) for cell in cells):
            content = "\n".join(f'"{cell}"' for cell in (column.name, *cells))
        else:
            content = workbook([[cell] for cell in (column.name, *cells)])
        return [
            row.problems[0].message if row.problems else row.values[column.name]
            for row in read(content, [column], **conventions)
        ]

    return outcomes
