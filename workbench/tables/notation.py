"""Works out a file's order of day and month, and its decimal mark, from its own values."""

from collections.abc import Callable, Mapping
from datetime import date
from functools import lru_cache, partial
from typing import NamedTuple

from django.utils.translation import gettext as _

from workbench.tables.dates import ORDERS, date_readings
from workbench.tables.money import MARKS, ambiguous_amount, money_readings
from workbench.tables.problems import BadFile, BadValue, bad_file, excerpt

CACHED_VALUES = 1 << 14

_AMBIGUOUS = "ambiguous"
_SWAPPABLE_CELL = "swappable date cell"
_UNSWAPPABLE_CELL = "unswappable date cell"


class SampleCell(NamedTuple):
    """A cell that shows how its file writes values, with its position."""

    row: int
    column: str
    cell: object

    def error(self, message: str, **details: object) -> BadFile:
        return bad_file(str(BadValue(message, self.cell, **details)), self.row, self.column)


class Evidence:
    """Keeps the first cell found in each notation, for one kind of value."""

    def __init__(self, classify: Callable[[object], str | None]) -> None:
        self.classify = lru_cache(CACHED_VALUES, typed=True)(classify)
        self.first: dict[str | None, SampleCell] = {}


class DateEvidence(Evidence):
    def __init__(self) -> None:
        super().__init__(_date_notation)

    def decide(self, given: str | None) -> str:
        """Return the file's date order, or raise `BadFile` if it is unclear or inconsistent."""
        shown = [order for order in self.first if order in ORDERS]
        words = {"mdy": _("the month first"), "dmy": _("the day first")}
        if len(shown) > 1:
            raise _contradiction(self.first, words)
        if shown and given and shown != [given]:
            message = _("“%(value)s” has %(found)s, but the date order was given as %(given)s.")
            raise self.first[shown[0]].error(message, found=words[shown[0]], given=given)
        if shown:
            self._check_not_half_converted(self.first[shown[0]])
            return shown[0]
        if not given and _AMBIGUOUS in self.first:
            message = _(
                "“%(value)s” could have the month or the day first, and no other date settles it. "
                "Give their order, on the upload form or as --date-order mdy or dmy."
            )
            raise self.first[_AMBIGUOUS].error(message)
        return given or ORDERS[0]

    def _check_not_half_converted(self, text: SampleCell) -> None:
        """Refuse dates that a spreadsheet set to the other order may have partly swapped."""
        has_others = _UNSWAPPABLE_CELL in self.first or _AMBIGUOUS in self.first
        if _SWAPPABLE_CELL in self.first and not has_others:
            message = _(
                "“%(value)s” is text, while only days up to the 12th are stored as dates, so the "
                "spreadsheet may have swapped their day and month. Use the original CSV file, or "
                "check the dates and enter them all the same way."
            )
            raise text.error(message)


class MoneyEvidence(Evidence):
    def __init__(self, currency: str) -> None:
        super().__init__(partial(_money_notation, currency))
        self._currency = currency

    def decide(self) -> str:
        """Return the file's decimal mark, or raise `BadFile` if it is unclear or inconsistent."""
        shown = [mark for mark in self.first if mark in MARKS]
        if len(shown) > 1:
            raise _contradiction(self.first, {".": _("a decimal point"), ",": _("a decimal comma")})
        if not shown and (sample := self.first.get(_AMBIGUOUS)):
            message = str(ambiguous_amount(self._currency, sample.cell))
            raise bad_file(message, sample.row, sample.column)
        return shown[0] if shown else MARKS[0]


def _notation_of(read: Callable[[object], Mapping[str, object]], cell: object) -> str | None:
    """Return the only notation that can read the cell, `_AMBIGUOUS`, or None."""
    try:
        readings = read(cell)
    except BadValue:
        return None
    if len(readings) == 1:
        return next(iter(readings))
    return _AMBIGUOUS if len(set(readings.values())) > 1 else None


def _money_notation(currency: str, cell: object) -> str | None:
    """Return a text's decimal mark. A workbook's numbers have none."""
    return _notation_of(partial(money_readings, currency), cell) if isinstance(cell, str) else None


def _date_notation(cell: object) -> str | None:
    if not isinstance(cell, date):
        return _notation_of(date_readings, cell)
    if cell.day > 12:
        return _UNSWAPPABLE_CELL
    return _SWAPPABLE_CELL if cell.day != cell.month else None


def _contradiction(first: Mapping[str | None, SampleCell], words: Mapping[str, str]) -> BadFile:
    earlier, later = (notation for notation in first if notation in words)
    message = _(
        "“%(value)s” has %(found)s, but “%(other)s” in row %(row)s has %(expected)s. "
        "Write them all the same way."
    )
    other = first[earlier]
    return first[later].error(
        message,
        found=words[str(later)],
        other=excerpt(other.cell),
        row=other.row,
        expected=words[str(earlier)],
    )
