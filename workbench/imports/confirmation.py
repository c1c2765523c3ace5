"""Warnings about rows that look wrong, which a person must confirm before the import."""

import hashlib
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

from workbench.tables import BadFile, Problem

# The limit is per column, so that many warnings of one kind cannot hide another kind.
MAX_LISTED = 500


class RowWarning(NamedTuple):
    column: str
    message: Callable[[], str]  # It is called only if the row is among those listed.
    about: str  # What a confirmation covers. Unlike the message, it is the same in any language.


class FileWarnings:
    """The warnings about one file, with a digest that changes if any of them does."""

    def __init__(self) -> None:
        self.listed: list[Problem] = []
        self.counts: Counter[str] = Counter()
        self._digest = hashlib.sha256()

    def add(self, row: int, warning: RowWarning) -> None:
        self.counts[warning.column] += 1
        self._digest.update(f"{row} {warning.column} {warning.about}\n".encode())
        if self.counts[warning.column] <= MAX_LISTED:
            self.listed.append(Problem(warning.message(), row, warning.column))

    @property
    def unlisted(self) -> int:
        return self.counts.total() - len(self.listed)

    @property
    def digest(self) -> str:
        return self._digest.hexdigest() if self.listed else ""


@dataclass
class Unconfirmed(BadFile):
    """The file has no fault, but it has warnings that nobody has confirmed."""

    problems: list[Problem]
    unlisted: int
