"""An older sender's folder of `<recipient>/<YYYY-MM-DD>/<kind>.claim` files, read as rows.

Only names are read. No file is opened, changed or removed.
"""

import os
import unicodedata
from collections.abc import Iterator
from datetime import date
from pathlib import Path, PurePath

from django.utils.translation import gettext as _

from workbench.tables import MAX_ROWS, Problem, TableRow
from workbench.tables.problems import bad_file

SUFFIX = ".claim"
# What file managers leave behind, besides names that begin with a dot.
CLUTTER = {"thumbs.db", "desktop.ini", "__macosx"}


class ClaimFolder:
    def __init__(self, root: Path) -> None:
        self.names: list[PurePath] = []
        for name in _walk(root, PurePath()):
            self.names.append(name)
            if len(self.names) > MAX_ROWS:
                raise bad_file(_("The folder holds more than %s files.") % f"{MAX_ROWS:,}")
        if not self.names:
            raise bad_file(_("There are no claim files in %s.") % root)
        self.row_count = len(self.names)
        self.ignored_columns: list[str] = []
        self.unread_sheets: list[str] = []
        self.accented_names: list[str] = []

    def __iter__(self) -> Iterator[TableRow]:
        for number, name in enumerate(self.names, 1):
            try:
                yield TableRow(number, _values(name), [])
            except ValueError as error:
                yield TableRow(number, {}, [Problem(str(error), number)])

    def locate(self, problem: Problem) -> Problem:
        """Return the problem with the name of its file in place of a row number."""
        if problem.row is None:
            return problem
        return Problem(f"{_printable(self.names[problem.row - 1])}: {problem.message}")


def _walk(root: Path, below: PurePath) -> Iterator[PurePath]:
    """Yield the files' relative paths.

    A folder that cannot be read is an error, since a missed claim would mean a second notice.
    """
    try:
        entries = sorted(os.scandir(root / below), key=lambda entry: entry.name)
    except OSError as error:
        words = {"path": _printable(root / below), "reason": error.strerror}
        raise bad_file(_("%(path)s cannot be read: %(reason)s.") % words) from error
    for entry in entries:
        is_claim = entry.name.lower().endswith(SUFFIX) and not entry.name.startswith("._")
        if not is_claim and (entry.name.startswith(".") or entry.name.lower() in CLUTTER):
            continue
        if len(below.parts) < 2 and not is_claim and entry.is_dir():
            yield from _walk(root, below / entry.name)
        else:
            yield below / entry.name


def _values(name: PurePath) -> dict[str, object]:
    if len(name.parts) != 3 or name.suffix.lower() != SUFFIX or not str(name).isprintable():
        raise ValueError(_("a claim is named <recipient>/<YYYY-MM-DD>/<kind>.claim."))
    recipient, day, _file = name.parts
    try:
        on = date.fromisoformat(day)
    except ValueError:
        raise ValueError(_("%s is not a real date, as year-month-day.") % day) from None
    return {
        "recipient": unicodedata.normalize("NFC", recipient),
        "date": on,
        "kind": name.stem.lower(),
    }


def _printable(path: PurePath) -> str:
    return "".join(char if char.isprintable() else "?" for char in str(path))
