"""Finds a sheet's cells whose stored value is not what a person sees in a spreadsheet."""

from collections.abc import Mapping
from functools import lru_cache
from xml.parsers import expat

from django.utils.translation import gettext_lazy as _

from workbench.lazy import StrOrPromise
from workbench.tables.number_formats import NumberFormat
from workbench.tables.source import UncalculatedFormula

# Rows and columns are counted from 1, as a spreadsheet does.
SpecialCells = dict[int, dict[int, NumberFormat | UncalculatedFormula]]

_TRUE = ("1", "true")
_FALSE = ("0", "false")
_NEVER_CALCULATED = _(
    "The formula in cell %(cell)s has never been calculated. Open the workbook "
    "in a spreadsheet, recalculate it, and save it again."
)
_CALCULATION_IS_OFF = _(
    "The formula in cell %(cell)s may not have been calculated. Open the workbook "
    "in a spreadsheet, turn on automatic calculation, and save it again."
)
_ZERO_FROM_LIBREOFFICE = _(
    "The formula in cell %(cell)s shows 0, but LibreOffice may not have calculated it. Open the "
    "workbook, press Ctrl+Shift+F9, and save it again. If the value really is 0, type 0 there."
)


class SpecialCellFinder:
    """Goes through a sheet's XML in constant memory, and keeps the special cells in `found`."""

    def __init__(self, formats: Mapping[str, NumberFormat], settings: Mapping[str, str]) -> None:
        self.found: SpecialCells = {}
        self.parser = expat.ParserCreate()
        self.parser.StartElementHandler = self._start
        self._formats = formats
        # A program that cannot calculate stores 0, and asks the spreadsheet to do it on opening.
        self._zero_is_a_stand_in = settings.get("fullCalcOnLoad") in _TRUE
        # LibreOffice ignores that request, keeps the 0, and drops the request when it saves.
        self._is_from_libreoffice = settings.get("appName") == "Calc"
        self._results_are_stale = settings.get("calcCompleted") in _FALSE or (
            settings.get("calcMode") == "manual" and settings.get("calcOnSave") in _FALSE
        )
        self._row = self._column = 0
        self._cell: dict[str, str] = {}
        self._result: list[str] = []

    def _start(self, name: str, attributes: dict[str, str]) -> None:
        tag = _local_name(name)
        if tag == "c":
            self._cell = attributes
            # A cell without an address follows the one before it.
            if address := attributes.get("r"):
                letters = address.rstrip("0123456789")
                self._row, self._column = int(address[len(letters) :]), column_number(letters)
            else:
                self._column += 1
            if special := self._formats.get(attributes.get("s", "0")):
                self.found.setdefault(self._row, {})[self._column] = special
        elif tag == "row":
            self._row, self._column = int(attributes.get("r", self._row + 1)), 0
        elif tag == "f":
            self.parser.EndElementHandler = self._end_within_formula_cell
            self.parser.CharacterDataHandler = self._result.append
        elif tag == "extLst":
            # Formulas from here on belong to validations and the like.
            self.parser.StartElementHandler = None

    def _end_within_formula_cell(self, name: str) -> None:
        tag = _local_name(name)
        if tag == "f":
            self._result.clear()
        elif tag == "c":
            if (reason := self._why_untrusted("".join(self._result).strip())) is not None:
                formula = UncalculatedFormula(self._row, self._column, reason)
                self.found.setdefault(self._row, {})[self._column] = formula
            self.parser.EndElementHandler = self.parser.CharacterDataHandler = None

    def _why_untrusted(self, result: str) -> StrOrPromise | None:
        """Return why the formula's stored result cannot be trusted, if it cannot."""
        kind = self._cell.get("t", "n")
        if self._results_are_stale:
            return _CALCULATION_IS_OFF
        if result.strip("0.") or kind == "s":
            return None
        if self._zero_is_a_stand_in or not (result or kind == "str"):
            return _NEVER_CALCULATED
        return _ZERO_FROM_LIBREOFFICE if self._is_from_libreoffice and kind == "n" else None


@lru_cache(256)
def _local_name(name: str) -> str:
    return name.rpartition(":")[2]


@lru_cache(256)
def column_number(letters: str) -> int:
    return sum((ord(each) - ord("@")) * 26**place for place, each in enumerate(letters[::-1]))
