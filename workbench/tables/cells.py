"""Turns a column's cells into values."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from decimal import Decimal
from functools import lru_cache, partial

from django.utils.translation import gettext as _

from workbench.tables.columns import Column, ColumnKind
from workbench.tables.dates import date_readings, read_month
from workbench.tables.encodings import check_western
from workbench.tables.formulas import restore
from workbench.tables.money import exact_amount, money_readings
from workbench.tables.notation import CACHED_VALUES
from workbench.tables.number_formats import FormattedNumber
from workbench.tables.problems import BadValue
from workbench.tables.source import ErrorCell, UncalculatedFormula
from workbench.tables.text import PADDING, read_text, read_yes_no

Reader = Callable[[object], object]

# As saved to CSV in any language; a column too narrow for its number is saved as #####.
_ERROR = re.compile(r"#(N/A|N/D|NV|[¡¿]?[A-Z][A-Z/0_]+[!?]|##+)")
_ACCENTED = re.compile(r"[^\W\0-\x7f]")


@dataclass(frozen=True)
class FileFormat:
    """How one file writes its values."""

    currency: str
    date_order: str
    decimal_mark: str
    neutralizes_formulas: bool
    assumes_western: bool


def cell_reader(column: Column, file_format: FileFormat, note: Callable[[str], None]) -> Reader:
    """Return a function from a cell to its value, which raises BadValue.

    It passes to `note` each text that has a letter outside ASCII.
    """
    convert = _converter(column, file_format)
    is_text = column.kind in (ColumnKind.TEXT, ColumnKind.CODE)
    neutralized = file_format.neutralizes_formulas and is_text
    checks_spelling = file_format.assumes_western and is_text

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
            cell = cell.as_amount(file_format.currency) if is_amount else cell.as_shown()
        if checks_spelling and isinstance(cell, str) and not cell.isascii():
            check_western(cell)
        value = convert(cell)
        if isinstance(value, str) and not value.isascii() and _ACCENTED.search(value):
            note(value)
        return value

    return read


def _converter(column: Column, file_format: FileFormat) -> Reader:
    def read_money(cell: object) -> Decimal:
        amount = money_readings(file_format.currency, cell)[file_format.decimal_mark]
        return exact_amount(file_format.currency, amount, cell)

    match column.kind:
        case ColumnKind.TEXT | ColumnKind.CODE:
            return partial(read_text, column)
        case ColumnKind.DATE:
            return lambda cell: date_readings(cell)[file_format.date_order]
        case ColumnKind.MONTH:
            return read_month
        case ColumnKind.MONEY:
            return read_money
        case ColumnKind.YES_NO:
            return read_yes_no


def _spreadsheet_error(error: str) -> BadValue:
    return BadValue(_("The spreadsheet shows the error %(value)s here, not a value."), error)
