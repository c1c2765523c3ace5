"""The interface that the CSV and XLSX readers share."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Protocol

from workbench.lazy import StrOrPromise
from workbench.tables.header import Header, column_letter

NumberedCells = tuple[int, Sequence[object]]


@dataclass(frozen=True)
class ErrorCell:
    """A workbook's error value, in a form that can key a cache."""

    code: str


@dataclass(frozen=True, slots=True)
class UncalculatedFormula:
    """A workbook's formula whose stored result, if it has one, may not be its real result."""

    row: int
    column: int
    message: StrOrPromise  # It names the cell as %(cell)s.

    def describe(self) -> str:
        return self.message % {"cell": f"{column_letter(self.column - 1)}{self.row}"}


class Source(Protocol):
    header: Header
    unread_sheets: list[str]  # The names of a workbook's other sheets that hold something.
    neutralizes_formulas: bool
    assumes_western: bool  # It is read as cp1252 only because nobody named another encoding.

    def rows(self) -> Iterator[NumberedCells]:
        """Yield every row below the header, up to its last heading. Each call starts again."""
