"""Streams the cells of a delimited text file."""

import csv
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import partial
from itertools import islice
from pathlib import Path

from django.utils.translation import gettext as _

from workbench.tables.columns import HEADER_WITHIN_ROWS, MAX_LINE_LENGTH, Column, Conventions
from workbench.tables.encodings import unicode_encoding
from workbench.tables.header import NumberedCells, find_header
from workbench.tables.problems import BadFile, bad_file
from workbench.tables.text import is_blank

_DELIMITERS = ",;\t|"
_SEP_LINE = re.compile(r'"?sep=(.)"?[,;\s]*', re.IGNORECASE)
_END_OF_FILE = "\x1a"  # As the copy command of Windows leaves it.


class CsvSource:
    neutralizes_formulas = True

    def __init__(self, path: Path, columns: Sequence[Column], conventions: Conventions) -> None:
        self._path = path
        known = unicode_encoding(path) or conventions.encoding
        self._encoding = known or conventions.legacy_encoding
        # It is read as cp1252 only because nobody named another encoding.
        self.assumes_western = not known and self._encoding == "cp1252"
        self.unread_sheets: list[str] = []

        top = list(islice(self._lines(), 2 * HEADER_WITHIN_ROWS))
        if top and "\0" in top[0]:
            raise _not_text()
        declared = _SEP_LINE.fullmatch(top[0]) if top else None
        # A spreadsheet hides the sep= line, so it has no row number.
        self._hidden_lines = 1 if declared else 0
        headers = {
            delimiter: find_header(_loose_rows(iter(top[self._hidden_lines :]), delimiter), columns)
            for delimiter in (declared[1] if declared else _DELIMITERS)
        }
        self._delimiter = max(headers, key=lambda delimiter: headers[delimiter].fit)
        self.header = headers[self._delimiter]

        if not self.header.positions:
            if all(map(is_blank, top)):
                raise bad_file(_("The file is empty."))
            if any("\0" in line for line in top):
                raise _not_text()
            if top[0].startswith("<"):
                message = _(
                    "This is a web page or XML, whatever its name says. "
                    "Open it in a spreadsheet, and save it as XLSX or CSV UTF-8."
                )
                raise bad_file(message)
        self.header.check()

    def rows(self) -> Iterator[NumberedCells]:
        """Yield every row below the header. Each call starts again."""
        lines = islice(self._lines(), self._hidden_lines, None)
        number, width = self.header.row, self.header.width
        for _title_or_header in islice(_loose_rows(lines, self._delimiter), number):
            pass
        # Unless strict, an unclosed quotation mark swallows the rows after it.
        reader = csv.reader(lines, delimiter=self._delimiter, skipinitialspace=True, strict=True)
        try:
            for cells in reader:
                number += 1
                if len(cells) < width:
                    cells += [""] * (width - len(cells))
                yield number, cells
        except csv.Error as error:
            if "field limit" in str(error):
                message = (
                    _("A cell has more than %s characters, or its quotation mark is never closed.")
                    % f"{csv.field_size_limit():,}"
                )
            else:
                message = _("A quotation mark is not closed at the end of its cell.")
            raise bad_file(message, number + 1) from error

    def _lines(self) -> Iterator[str]:
        # An undecodable byte is reported later, with the row and column that hold it.
        with self._path.open(encoding=self._encoding, errors="replace", newline="") as file:
            try:
                for line in iter(partial(file.readline, MAX_LINE_LENGTH), ""):
                    if len(line) == MAX_LINE_LENGTH:
                        message = _(
                            "A line is longer than %s characters, so this is neither an XLSX "
                            "workbook nor readable CSV text. Save it as XLSX or CSV UTF-8."
                        )
                        raise bad_file(message % f"{MAX_LINE_LENGTH:,}")
                    if line != _END_OF_FILE:
                        # Files that were joined have a byte-order mark where each began.
                        yield line.removeprefix("\ufeff")
            except UnicodeError as error:
                raise bad_file(_("The file is not in the encoding %s.") % self._encoding) from error


def _loose_rows(lines: Iterator[str], delimiter: str) -> Iterator[list[str]]:
    """Split lines leniently, because titles, or a wrong delimiter, break the quoting rules."""
    with suppress(csv.Error):
        yield from csv.reader(lines, delimiter=delimiter, skipinitialspace=True)


def _not_text() -> BadFile:
    return bad_file(
        _("This is neither an XLSX workbook nor readable CSV text. Save it as XLSX or CSV UTF-8.")
    )
