"""Checks a workbook's archive, in constant memory, before any sheet is loaded."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import IO
from zipfile import ZipFile

from django.utils.translation import gettext as _

from .limits import HEADER_WITHIN_ROWS, Limits
from .problems import bad_file

_BLOCK_BYTES = 1 << 20

# A sheet's declared dimension is optional and counts cells that only have formatting.
_FILLED_CELL = re.compile(rb"""c\s(?:[^<>]*?\s)??r=["']([A-Z]{1,7})(\d{1,10})["'][^<>]*+(?<!/)>""")
_UNCALCULATED = re.compile(
    rb'<c r="(\w+)"(?![^<>]*t="str")[^<>]*><f\b[^<>]*(?:/>|>[^<]*</f>)(?:<v ?/>|<v></v>)?</c>'
)


def check_archive(path: Path, limits: Limits) -> None:
    with ZipFile(path) as archive:
        if "xl/workbook.xml" not in archive.namelist():
            message = _("This is an archive or document, not an XLSX workbook. Use XLSX or CSV.")
            raise bad_file(message)
        if sum(member.file_size for member in archive.infolist()) > limits.bytes:
            message = _("Unpacked, the workbook is over %(limit)s MB. Save it as CSV, or split it.")
            raise bad_file(message % {"limit": limits.megabytes})
        # Reading every member to its end also proves that the declared sizes are true.
        for member in archive.infolist():
            with archive.open(member) as part:
                _check_cells(part, limits)


def _check_cells(part: IO[bytes], limits: Limits) -> None:
    height = width = 0
    for block in _blocks(part):
        if b"<f" in block and (formula := _UNCALCULATED.search(block)):
            message = _(
                "The formula in cell %(cell)s has never been calculated. "
                "Open the workbook in a spreadsheet and save it again."
            )
            raise bad_file(message % {"cell": formula[1].decode()})
        if cells := _FILLED_CELL.findall(block):
            height = max(height, *map(int, {digits for _letters, digits in cells}))
            width = max(width, *map(_column_number, {letters for letters, _digits in cells}))
        limits.check_rows(height - HEADER_WITHIN_ROWS)
        if height * width > limits.cells:
            message = _(
                "A sheet spreads over %(rows)s rows and %(columns)s columns, which is too large. "
                "Delete any stray cells far from the table, or save it as CSV."
            )
            raise bad_file(message % {"rows": f"{height:,}", "columns": f"{width:,}"})


def _blocks(part: IO[bytes]) -> Iterator[bytes]:
    """Overlapping, so that a cell cut by the end of one block is whole in the next."""
    overlap = b""
    while block := part.read(_BLOCK_BYTES):
        yield overlap + block
        overlap = block[-10_000:]


def _column_number(letters: bytes) -> int:
    return sum((letter - ord("@")) * 26**place for place, letter in enumerate(reversed(letters)))
