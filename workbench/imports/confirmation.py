"""Rows that may be right but look wrong, which a person confirms before they are imported."""

import hashlib
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

from workbench.tables import BadFile, Problem

# For each column, so that many of one kind cannot push another kind out of sight.
MOST_LISTED = 500


class RowWarning(NamedTuple):
    column: str
    message: Callable[[], str]  # It is called only if the row is among those listed.
    about: str  # What a confirmation covers. Unlike the message, it is the same in any language.


class FileWarnings:
    """The doubts about one file, with a digest that changes if any of them does."""

    def __init__(self) -> None:
        self.listed: list[Problem] = []
        self.counts: Counter[str] = Counter()
        self._digest = hashlib.sha256()

    def add(self, row: int, doubt: RowWarning) -> None:
        self.counts[doubt.column] += 1
        self._digest.update(f"{row} {doubt.column} {doubt.about}\n".encode())
        if self.counts[doubt.column] <= MOST_LISTED:
            self.listed.append(Problem(doubt.message(), row, doubt.column))

    @property
    def unlisted(self) -> int:
        return self.counts.total() - len(self.listed)

    @property
    def digest(self) -> str:
        return self._digest.hexdigest() if self.listed else ""


@dataclass
class Unconfirmed(BadFile):
    """The file has no fault, but it has doubtful rows that nobody has confirmed."""

    problems: list[Problem]
    unlisted: int
