"""Reads a file in two passes: one to refuse it or learn its notation, one to give its rows."""

import re
from collections.abc import Callable, Iterator, Sequence
from decimal import Decimal
from functools import lru_cache, partial
from pathlib import Path
from typing import Any, NamedTuple

from django.utils.translation import gettext as _

from workbench.tables.columns import (
    DEFAULT_LIMITS,
    MAX_BLANK_ROWS,
    Column,
    ColumnKind,
    Conventions,
    Limits,
)
from workbench.tables.csv_source import CsvSource
from workbench.tables.dates import date_readings, read_month
from workbench.tables.encodings import check_western
from workbench.tables.header import NumberedCells
from workbench.tables.money import exact_amount, money_readings
from workbench.tables.notation import CACHED_VALUES, DateEvidence, MoneyEvidence, SampleCell
from workbench.tables.number_formats import FormattedNumber
from workbench.tables.problems import BadValue, Problem, bad_file, excerpt
from workbench.tables.text import PADDING, is_blank, read_text, read_yes_no, restore
from workbench.tables.xlsx_archive import UncalculatedFormula
from workbench.tables.xlsx_source import ErrorCell, XlsxSource

_ZIP = b"PK\x03\x04"
_COMPOUND_FILE = b"\xd0\xcf\x11\xe0"
_PDF = b"%PDF"
_MAX_EXAMPLES = 20
_TOTAL = re.compile(r"\s*((grand |sub-?)?totals?|[합총소] ?계)\b", re.IGNORECASE)
# As saved to CSV in any language; a column too narrow for its number is saved as #####.
_ERROR = re.compile(r"#(N/A|N/D|NV|[¡¿]?[A-Z][A-Z/0_]+[!?]|##+)")
_ACCENTED = re.compile(r"[^\W\0-\x7f]")

Reader = Callable[[object], object]


class TableRow(NamedTuple):
    """One row's values, by column name. They are unusable if it has problems."""

    number: int
    values: dict[str, Any]
    problems: list[Problem]


class Table:
    """A file's rows. It can be iterated more than once, while the file stays in place."""

    def __init__(
        self, path: Path, columns: Sequence[Column], conventions: Conventions, limits: Limits
    ) -> None:
        source = self._source = _open(path, columns, conventions, limits)
        self._currency = conventions.currency
        self._blanks: dict[str, Any] = {column.name: column.blank for column in columns}
        self.row_count = 0
        self.unread_sheets = source.unread_sheets
        # Examples from the rows read so far, by which a person can see a wrong encoding.
        self.accented_names: list[str] = []
        self._characters = set(map(chr, range(128)))

        header = source.header
        dates, amounts = DateEvidence(), MoneyEvidence(conventions.currency)
        evidence = {ColumnKind.DATE: dates, ColumnKind.MONEY: amounts}
        sampled = [
            (column.name, position, evidence[column.kind].classify, evidence[column.kind].first)
            for column, position in header.positions.items()
            if column.kind in evidence
        ]
        unnamed = [position for position in range(header.width) if is_blank(header.cells[position])]
        ignored = dict(header.unknown)

        for number, cells in self._filled_rows():
            self.row_count += 1
            limits.check_rows(self.row_count)
            for name, position, classify, first in sampled:
                if (shown := classify(cells[position])) not in first:
                    first[shown] = SampleCell(number, name, cells[position])
            for position in unnamed:
                if position not in ignored and not is_blank(cells[position]):
                    label = _("%(letter)s (no heading)")
                    ignored[position] = label % {"letter": header.letter(position)}

        self.ignored_columns = [ignored[position] for position in sorted(ignored)]
        self._date_order = dates.decide(conventions.date_order)
        self._decimal_mark = amounts.decide()

    def __iter__(self) -> Iterator[TableRow]:
        header = self._source.header
        readers = [
            (column.name, position, self._cell_reader(column))
            for column, position in header.positions.items()
        ]
        for number, cells in self._filled_rows():
            values = self._blanks.copy()
            problems = []
            # Even a blank extra cell counts: a stray delimiter pushes a blank last cell out.
            if len(cells) > len(header.cells) or not all(map(is_blank, cells[header.width :])):
                message = _(
                    "This row has more cells than the header. Give the extra column a heading, "
                    "or put quotation marks around any value that contains the separator."
                )
                problems.append(Problem(message, number))
            else:
                for name, position, read in readers:
                    try:
                        values[name] = read(cells[position])
                    except BadValue as error:
                        problems.append(Problem(str(error), number, name))
            if len(problems) > 1 and (message := not_a_record(cells)):
                problems = [Problem(message, number)]
            yield TableRow(number, values, problems)

    def _filled_rows(self) -> Iterator[NumberedCells]:
        """Yield the rows, without blank ones or a header that a report repeats on each page."""
        headings = self._source.header.rows
        skipped = 0
        for number, cells in self._source.rows():
            if cells in headings or all(map(is_blank, cells)):
                skipped += 1
                if skipped > MAX_BLANK_ROWS:
                    message = _("The file has more than %s blank rows. Delete them.")
                    raise bad_file(message % f"{MAX_BLANK_ROWS:,}")
            else:
                yield number, cells

    def _cell_reader(self, column: Column) -> Reader:
        """Return a function from a cell to its value, which raises BadValue."""
        convert = self._converter(column)
        is_text = column.kind in (ColumnKind.TEXT, ColumnKind.CODE)
        neutralized = self._source.neutralizes_formulas and is_text
        checks_spelling = self._source.assumes_western and is_text

        @lru_cache(CACHED_VALUES, typed=True)
        def read(cell: object) -> object:
            if isinstance(cell, str):
                cell = (restore(cell) if neutralized else cell).strip(PADDING)
                if not cell:
                    if column.required:
                        raise BadValue(_("This cannot be blank."))
                    return column.blank
                if cell[0] == "#" and _ERROR.fullmatch(cell):
                    raise _spreadsheet_error(cell)
            elif isinstance(cell, ErrorCell):
                raise _spreadsheet_error(cell.code)
            elif isinstance(cell, UncalculatedFormula):
                raise BadValue(cell.describe())
            elif isinstance(cell, FormattedNumber):
                is_amount = column.kind is ColumnKind.MONEY
                cell = cell.as_amount(self._currency) if is_amount else cell.as_shown()
            if checks_spelling and isinstance(cell, str) and not cell.isascii():
                check_western(cell)
            value = convert(cell)
            if isinstance(value, str) and not value.isascii() and _ACCENTED.search(value):
                self._note_accents(value)
            return value

        return read

    def _converter(self, column: Column) -> Reader:
        def read_money(cell: object) -> Decimal:
            amount = money_readings(self._currency, cell)[self._decimal_mark]
            return exact_amount(self._currency, amount, cell)

        match column.kind:
            case ColumnKind.TEXT | ColumnKind.CODE:
                return partial(read_text, column)
            case ColumnKind.DATE:
                return lambda cell: date_readings(cell)[self._date_order]
            case ColumnKind.MONTH:
                return read_month
            case ColumnKind.MONEY:
                return read_money
            case ColumnKind.YES_NO:
                return read_yes_no

    def _note_accents(self, text: str) -> None:
        """Keep the first few accented texts, and then those that bring a new character."""
        room = _MAX_EXAMPLES // 2 if self._characters.issuperset(text) else _MAX_EXAMPLES
        if len(self.accented_names) < room and excerpt(text) not in self.accented_names:
            self.accented_names.append(excerpt(text))
            self._characters.update(text)


def not_a_record(cells: Sequence[object]) -> str:
    """Return one message for the whole row if it is a report's total or footer, else a blank."""
    first, *others = (cell for cell in cells if not is_blank(cell))
    if _TOTAL.match(str(first)):
        message = _("“%(value)s” looks like a row of totals. Delete the row.")
    elif not others and not isinstance(first, UncalculatedFormula):
        message = _("This row holds only “%(value)s”. Fill in its other cells, or delete it.")
    else:
        return ""
    return message % {"value": excerpt(first)}


def read_table(
    path: Path, columns: Sequence[Column], conventions: Conventions, limits: Limits = DEFAULT_LIMITS
) -> Table:
    """Open a file, or raise `BadFile`. Faults in single cells come with their rows."""
    return Table(path, columns, conventions, limits)


def _open(
    path: Path, columns: Sequence[Column], conventions: Conventions, limits: Limits
) -> CsvSource | XlsxSource:
    if not path.is_file():
        raise bad_file(_("There is no file at %(path)s.") % {"path": path})
    try:
        limits.check_bytes(path.stat().st_size)
        with path.open("rb") as file:
            signature = file.read(4)
    except OSError as error:
        message = _("The file cannot be opened: %(reason)s.")
        raise bad_file(message % {"reason": error.strerror}) from error
    if signature == _ZIP:
        return XlsxSource(path, columns, conventions.currency, limits)
    if signature == _COMPOUND_FILE:
        message = _(
            "This is an old .xls workbook, or one with a password. "
            "Save it as XLSX without a password, or as CSV."
        )
        raise bad_file(message)
    if signature == _PDF:
        raise bad_file(_("This is a PDF. Export the table as XLSX or CSV."))
    return CsvSource(path, columns, conventions)


def _spreadsheet_error(error: str) -> BadValue:
    return BadValue(_("The spreadsheet shows the error %(value)s here, not a value."), error)
