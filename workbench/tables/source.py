"""What the two file formats have in common."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Protocol

from django.utils.translation import gettext as _

from .header import Header, column_letter

NumberedCells = tuple[int, Sequence[object]]


@dataclass(frozen=True)
class ErrorCell:
    """A workbook's error value, in a form that can key a cache."""

    code: str


@dataclass(frozen=True, slots=True)
class UncalculatedFormula:
    """A workbook's formula whose stored result, if it has one, is not its real result."""

    row: int
    column: int
    calculation_is_off: bool

    def __str__(self) -> str:
        return "=…"

    def complaint(self) -> str:
        if self.calculation_is_off:
            message = _(
                "The formula in cell %(cell)s may not have been calculated. Open the workbook "
                "in a spreadsheet, turn on automatic calculation, and save it again."
            )
        else:
            message = _(
                "The formula in cell %(cell)s has never been calculated. Open the workbook "
                "in a spreadsheet, recalculate it, and save it again."
            )
        return message % {"cell": f"{column_letter(self.column - 1)}{self.row}"}


class Source(Protocol):
    header: Header
    unread_sheets: list[str]  # The names of a workbook's other sheets that hold something.
    neutralises_formulas: bool

    def rows(self) -> Iterator[NumberedCells]:
        """Every row below the header, as far as its last heading. Each call starts again."""
