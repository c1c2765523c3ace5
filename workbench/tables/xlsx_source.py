"""Reads the cells of the one sheet in a workbook that has the header."""

import zlib
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from xml.etree.ElementTree import ParseError
from xml.parsers.expat import ExpatError
from zipfile import BadZipFile, ZipFile

from django.utils.translation import gettext as _
from python_calamine import (
    CalamineError,
    CalamineSheet,
    CalamineWorkbook,
    CellError,
    SheetTypeEnum,
    SheetVisibleEnum,
)

from workbench.tables.columns import Column, Limits
from workbench.tables.header import Header, NumberedCells, find_header
from workbench.tables.number_formats import FormattedNumber
from workbench.tables.problems import BadFile, Problem, bad_file, excerpt
from workbench.tables.xlsx_archive import Archive, UncalculatedFormula

_DAMAGE = (
    BadZipFile,
    CalamineError,
    EOFError,
    ExpatError,
    LookupError,
    OSError,
    ParseError,
    RuntimeError,  # From zipfile, for an encrypted member or an unknown compression.
    ValueError,
    zlib.error,
)


@dataclass(frozen=True)
class ErrorCell:
    """A workbook's error value, in a form that can key a cache."""

    code: str


class XlsxSource:
    neutralizes_formulas = False
    assumes_western = False

    def __init__(
        self, path: Path, columns: Sequence[Column], currency: str, limits: Limits
    ) -> None:
        with _refusing_damage(), ZipFile(path) as zipped, path.open("rb") as file:
            archive = Archive(zipped, limits)
            # Given a path, calamine would take the format from the file's name.
            with CalamineWorkbook.from_filelike(file) as workbook:
                sheets = {
                    entry.name: entry.visible == SheetVisibleEnum.Visible
                    for entry in workbook.sheets_metadata
                    if entry.typ == SheetTypeEnum.WorkSheet and archive.has_values(entry.name)
                }
                self._sheet, self.header = _choose_sheet(workbook, archive, sheets, columns, limits)
            self._special = archive.special_cells(self._sheet.name, currency)
        # The names of the other sheets that hold something.
        self.unread_sheets = [
            excerpt(name) if is_visible else _("%s (hidden)") % excerpt(name)
            for name, is_visible in sheets.items()
            if name != self._sheet.name
        ]
        self._check_header()
        self._check_merged_cells()

    def rows(self) -> Iterator[NumberedCells]:
        """Yield every row below the header. Each call starts again."""
        number = self.header.row
        with _refusing_damage():
            rows: Iterator[Sequence[object]] = self._sheet.iter_rows(preserve_errors=True)
            for number, cells in islice(enumerate(rows, 1), self.header.row, None):
                if number in self._special or CellError in map(type, cells):
                    yield number, self._as_seen(number, cells)
                else:
                    yield number, cells
        # Calamine leaves out the last rows if they hold only formulas that have no result.
        for later in (row for row in self._special if row > number):
            yield later, self._as_seen(later, [""] * len(self.header.cells))

    def _as_seen(self, number: int, stored: Sequence[object]) -> list[object]:
        cells = [ErrorCell(cell.value) if isinstance(cell, CellError) else cell for cell in stored]
        for column, special in self._special.get(number, {}).items():
            at = column - 1 - self.header.left_margin
            if not 0 <= at < len(cells):
                continue
            cell = cells[at]
            if isinstance(special, UncalculatedFormula):
                cells[at] = special
            elif isinstance(cell, int | float) and not isinstance(cell, bool):
                cells[at] = FormattedNumber(cell, special)
        return cells

    def _check_header(self) -> None:
        """Refuse a faulty header, with what else in the workbook may explain it."""
        formulas = (
            Problem(special.describe(), row)
            for row, cells in self._special.items()
            if row == self.header.row or not self.header.positions
            for special in cells.values()
            if isinstance(special, UncalculatedFormula)
        )
        if formula := next(formulas, None):
            raise BadFile([formula])
        try:
            self.header.check()
        except BadFile as bad:
            if self.unread_sheets:
                message = _(
                    "Of the visible sheets, “%(name)s” comes nearest to having the columns. "
                    "The other sheets are: %(others)s."
                )
                names = {"name": excerpt(self._sheet.name), "others": ", ".join(self.unread_sheets)}
                bad.problems.append(Problem(message % names))
            raise

    def _check_merged_cells(self) -> None:
        """Refuse cells merged across rows, since all but the first would be read as blank."""
        for (top, left), (bottom, right) in self._sheet.merged_cell_ranges:
            if top == bottom or bottom < self.header.row:
                continue
            for column, position in self.header.positions.items():
                if not left <= self.header.left_margin + position <= right:
                    continue
                if top < self.header.row:
                    message = _(
                        "This heading is merged with the row below. "
                        "Put all the headings in one row, directly above the first record."
                    )
                else:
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


def _choose_sheet(
    workbook: CalamineWorkbook,
    archive: Archive,
    sheets: dict[str, bool],
    columns: Sequence[Column],
    limits: Limits,
) -> tuple[CalamineSheet, Header]:
    """Return the visible sheet whose header fits best. `sheets` says which are visible."""
    best: tuple[CalamineSheet, Header] | None = None
    complete, too_large = [], []
    for name in filter(sheets.get, sheets):
        try:
            limits.check_sheet(excerpt(name), *archive.extent(name))
        except BadFile as bad:
            too_large.append(bad)
            continue
        sheet = workbook.get_sheet_by_name(name, load_merged_cells=True)
        # Rows leave out the empty columns on the left.
        rows, left_margin = (sheet.iter_rows(), sheet.start[1]) if sheet.start else (iter(()), 0)
        header = find_header(rows, columns, left_margin)
        # A blank copy of the table does not compete with the one that is filled in.
        has_records = header.complete and sheet.end is not None and sheet.end[0] >= header.row
        if has_records:
            complete.append(f"“{excerpt(name)}”")
        if best is None or has_records or (not complete and header.fit > best[1].fit):
            best = sheet, header
    if too_large and not complete:
        raise too_large[0]
    if best is None:
        raise bad_file(_("The workbook's visible sheets are empty."))
    if len(complete) > 1:
        message = _("Several sheets have these columns: %(names)s. Keep only the one to read.")
        raise bad_file(message % {"names": ", ".join(complete)})
    return best
