"""What the two file formats have in common."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Protocol

from .header import Header

NumberedCells = tuple[int, Sequence[object]]


@dataclass(frozen=True)
class ErrorCell:
    """A workbook's error value, in a form that can key a cache."""

    code: str


class Source(Protocol):
    header: Header
    neutralises_formulas: bool

    def rows(self) -> Iterator[NumberedCells]:
        """Every row below the header, as far as its last heading. Each call starts again."""
