"""Finds the header among a file's first rows, and the columns in it."""

import unicodedata
from collections.abc import Container, Iterable, Sequence
from itertools import islice, zip_longest

from django.utils.translation import gettext as _

from workbench.tables.columns import HEADER_WITHIN_ROWS, MAX_COLUMNS, Column, ColumnKind
from workbench.tables.problems import BadFile, Problem, bad_file, excerpt
from workbench.tables.text import is_blank

_MAX_HEADING_ROWS = 3

NumberedCells = tuple[int, Sequence[object]]


class Header:
    """One row, or a few rows of stacked headings, read as the names of columns."""

    def __init__(
        self,
        row: int,
        rows: Sequence[Sequence[object]],
        columns: Sequence[Column],
        left_margin: int,
    ) -> None:
        expected = {
            _key(name): each for each in columns for name in (each.name, each.alias) if name
        }
        self.row = row  # The number of its last row.
        self.rows = rows
        self.cells = [
            _heading(stack, expected) if stack.count("") < len(stack) else ""
            for stack in zip_longest(*rows, fillvalue="")
        ]
        self.left_margin = left_margin
        self.positions: dict[Column, int] = {}
        self.repeated: list[tuple[Column, int]] = []
        self.unknown: dict[int, str] = {}
        self.width = 0
        self.above: Sequence[object] = ()

        for position, cell in enumerate(self.cells):
            if cell == "":
                continue
            self.width = position + 1
            column = expected.get(_key(cell))
            if column is None:
                self.unknown[position] = excerpt(cell)
            elif column in self.positions:
                self.repeated.append((column, position))
            else:
                self.positions[column] = position
        self.missing = [c for c in columns if c.required and c not in self.positions]

    @property
    def complete(self) -> bool:
        return bool(self.positions) and not self.missing

    @property
    def fit(self) -> tuple[bool, int]:
        """A score by which to compare possible headers."""
        return self.complete, len(self.positions)

    def may_continue_in(self, cells: Sequence[object], number: int) -> bool:
        """Return whether a row just below has nothing of its own under the required headings."""
        return number - self.row < _MAX_HEADING_ROWS and all(
            at >= len(cells) or _key(cells[at]) in ("", _key(self.cells[at]))
            for column, at in self.positions.items()
            if column.required
        )

    def letter(self, position: int) -> str:
        return column_letter(self.left_margin + position)

    def check(self) -> None:
        if not self.positions:
            message = _(
                "There is no header in the first %(limit)s rows. "
                "One row must name the columns: %(names)s."
            )
            names = ", ".join(column.name for column in self.missing)
            raise bad_file(message % {"limit": HEADER_WITHIN_ROWS, "names": names})
        problems = [
            Problem(
                _("This column is required, but no heading has its name."), self.row, column.name
            )
            for column in self.missing
        ]
        for column, position in self.repeated:
            message = _("Two columns have this heading: %(first)s and %(second)s.")
            places = {"first": self.letter(self.positions[column]), "second": self.letter(position)}
            problems.append(Problem(message % places, self.row, column.name))
        if problems:
            raise BadFile(problems)
        if self._is_record(self.above):
            message = _(
                "This looks like a record, but the header is below it. "
                "Move the header above every record, or delete this row."
            )
            raise bad_file(message, self.row - len(self.rows))

    def _is_record(self, cells: Sequence[object]) -> bool:
        """Return whether the row looks like data, as when sorting moved the header below it."""
        required = [(column.kind, at) for column, at in self.positions.items() if column.required]
        if not required or len(cells) < self.width:
            return False
        return all(
            any(map(str.isdigit, str(cells[at])))
            if kind in (ColumnKind.DATE, ColumnKind.MONEY)
            else not is_blank(cells[at])
            for kind, at in required
        )


def find_header(
    rows: Iterable[Sequence[object]], columns: Sequence[Column], left_margin: int = 0
) -> Header:
    """Return the first header with every required column, or else the nearest.

    It may fail its `check`.
    """
    nearest = Header(1, [], columns, left_margin)
    seen: list[Sequence[object]] = []
    for number, cells in enumerate(islice(rows, HEADER_WITHIN_ROWS), 1):
        if len(cells) > MAX_COLUMNS:
            raise bad_file(_("This row has more than %s columns.") % f"{MAX_COLUMNS:,}", number)
        # The row below a complete header carries on its headings only if it cannot be a record.
        if nearest.complete and not nearest.may_continue_in(cells, number):
            break
        seen = [*seen[-_MAX_HEADING_ROWS:], cells]
        least = len(nearest.rows) + number - nearest.row if nearest.complete else 1
        for depth in range(least, min(len(seen), _MAX_HEADING_ROWS) + 1):
            header = Header(number, seen[-depth:], columns, left_margin)
            header.above = seen[-depth - 1] if depth < len(seen) else ()
            if header.fit > nearest.fit and (depth == 1 or not header.repeated):
                nearest = header
    return nearest


def column_letter(index: int) -> str:
    from xlsxwriter.utility import xl_col_to_name  # Slow to import, and only needed for an error.

    return str(xl_col_to_name(index))


def _heading(stack: Sequence[object], expected: Container[str]) -> object:
    """Return the heading of a column from its stacked cells.

    "Start" over "Date" is one heading. Otherwise the upper cells only name a group of columns.
    """
    filled = [cell for cell in stack if not is_blank(cell)]
    for first in range(len(filled) - 1):
        if _key(joined := " ".join(map(str, filled[first:]))) in expected:
            return joined
    return filled[-1] if filled else ""


def _key(name: object) -> str:
    """Return a heading's letters and digits, without case or accents."""
    return "".join(filter(str.isalnum, unicodedata.normalize("NFKD", str(name)).casefold()))
