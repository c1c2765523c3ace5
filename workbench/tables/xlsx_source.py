"""The cells of the one sheet in a workbook that has the header."""

import zlib
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from itertools import islice
from pathlib import Path
from zipfile import BadZipFile

from django.utils.translation import gettext as _
from python_calamine import (
    CalamineError,
    CalamineSheet,
    CalamineWorkbook,
    CellError,
    SheetTypeEnum,
    SheetVisibleEnum,
)

from .columns import Column
from .header import Header, find_header
from .limits import Limits
from .problems import bad_file, excerpt
from .source import ErrorCell, NumberedCells
from .xlsx_archive import check_archive

# zipfile raises RuntimeError for an encrypted member or an unknown compression.
_DAMAGE = (BadZipFile, CalamineError, EOFError, OSError, RuntimeError, ValueError, zlib.error)


class XlsxSource:
    neutralises_formulas = False

    def __init__(self, path: Path, columns: Sequence[Column], limits: Limits) -> None:
        with _refusing_damage():
            check_archive(path, limits)
            self._sheet, self.header = _choose_sheet(path, columns)
        self.header.check()
        self._check_merged_cells()

    def rows(self) -> Iterator[NumberedCells]:
        rows: Iterator[Sequence[object]] = self._sheet.iter_rows(preserve_errors=True)
        with _refusing_damage():
            for number, cells in islice(enumerate(rows, 1), self.header.row, None):
                if CellError in map(type, cells):
                    cells = [ErrorCell(c.value) if isinstance(c, CellError) else c for c in cells]
                yield number, cells

    def _check_merged_cells(self) -> None:
        """Only the first of the merged cells holds the value: the rest would pass as blank."""
        for (top, left), (bottom, right) in self._sheet.merged_cell_ranges:
            if self.header.row <= top < bottom:
                for column, position in self.header.positions.items():
                    if left <= self.header.left_margin + position <= right:
                        message = _("This cell is merged with the row below. Unmerge and fill it.")
                        raise bad_file(message, top + 1, column.name)


@contextmanager
def _refusing_damage() -> Iterator[None]:
    try:
        yield
    except BaseException as error:
        # A panic in calamine is no Exception, and its class cannot be imported.
        if not isinstance(error, _DAMAGE) and type(error).__name__ != "PanicException":
            raise
        message = _("The workbook is damaged or incomplete. Save or download it again.")
        raise bad_file(message) from error


def _choose_sheet(path: Path, columns: Sequence[Column]) -> tuple[CalamineSheet, Header]:
    best: tuple[CalamineSheet, Header] | None = None
    complete = []
    for sheet, left_margin in _visible_sheets(path):
        header = find_header(sheet.iter_rows(), columns, left_margin)
        if header.complete:
            complete.append(f"“{excerpt(sheet.name)}”")
        if best is None or header.fit > best[1].fit:
            best = sheet, header
    if best is None:
        raise bad_file(_("The workbook's visible sheets are empty."))
    if len(complete) > 1:
        message = _("Several sheets have these columns: %(names)s. Keep only the one to read.")
        raise bad_file(message % {"names": ", ".join(complete)})
    return best


def _visible_sheets(path: Path) -> Iterator[tuple[CalamineSheet, int]]:
    """Each with the number of empty columns that its rows leave out on the left."""
    # Given a path, calamine would take the format from the file's name.
    with path.open("rb") as file, CalamineWorkbook.from_filelike(file) as workbook:
        for entry in workbook.sheets_metadata:
            if entry.typ == SheetTypeEnum.WorkSheet and entry.visible == SheetVisibleEnum.Visible:
                sheet = workbook.get_sheet_by_name(entry.name, load_merged_cells=True)
                if sheet.start is not None:
                    yield sheet, sheet.start[1]
