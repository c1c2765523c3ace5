"""What is wrong with a file, in words for the person who can fix it."""

from dataclasses import dataclass

from django.utils.text import Truncator
from django.utils.translation import gettext as _


@dataclass(frozen=True)
class Problem:
    """One fault in a file. `row` is the number that a spreadsheet shows."""

    message: str
    row: int | None = None
    column: str | None = None

    def __str__(self) -> str:
        if self.row is None and self.column is None:
            return self.message
        if self.column is None:
            return _("Row %(row)s: %(message)s") % vars(self)
        if self.row is None:
            return _("Column %(column)s: %(message)s") % vars(self)
        return _("Row %(row)s, column %(column)s: %(message)s") % vars(self)


class BadFile(Exception):
    """Faults that stop the whole file from being read."""

    def __init__(self, problems: list[Problem]) -> None:
        super().__init__(problems)
        self.problems = problems

    def __str__(self) -> str:
        return "\n".join(map(str, self.problems))


class BadValue(ValueError):
    """One unreadable value. The message may quote it as `%(value)s`."""

    def __init__(self, message: str, value: object = "", **details: object) -> None:
        super().__init__(message % {"value": excerpt(value), **details})


class BadRecord(ValueError):
    """All that is wrong with one row's values, by the column that each fault depends on."""

    def __init__(self, faults: dict[str, str]) -> None:
        super().__init__(" ".join(faults.values()))
        self.faults = faults


def bad_file(message: str, row: int | None = None, column: str | None = None) -> BadFile:
    return BadFile([Problem(message, row, column)])


def excerpt(value: object) -> str:
    """Return enough of a value to recognize it, safe to print on a terminal."""
    printable = "".join(char if char.isprintable() else " " for char in str(value)[:100])
    return Truncator(printable.strip()).chars(60, truncate="…")
