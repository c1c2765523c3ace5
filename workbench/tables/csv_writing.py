"""Writes rows as CSV, in chunks and in constant memory."""

from collections.abc import Iterable, Iterator, Sequence
from datetime import date
from decimal import Decimal
from itertools import chain, islice

from workbench.tables.formulas import neutralize

_ROWS_PER_CHUNK = 1000


def csv_chunks(
    header: Sequence[str], rows: Iterable[Sequence[object]], *, bom: bool
) -> Iterator[bytes]:
    """Yield RFC 4180 CSV in UTF-8, which Excel recognizes only with `bom`."""
    encoding = "utf-8-sig" if bom else "utf-8"
    remaining = chain([header], rows)
    while batch := list(islice(remaining, _ROWS_PER_CHUNK)):
        field = _Fields({None: ""}).__getitem__
        lines = [",".join(map(field, row)) or '""' for row in batch]
        yield ("\r\n".join(lines) + "\r\n").encode(encoding)
        encoding = "utf-8"


class _Fields(dict[object, str]):
    """Formats cells and caches repeated text, which takes half the csv module's time.

    Only text is cached: 1, True and 1.00 are one key, but are written differently.
    """

    def __missing__(self, cell: object) -> str:
        if type(cell) is int:
            return str(cell)
        if isinstance(cell, str):
            self[cell] = written = _text(str(cell))
            return written
        if isinstance(cell, date):
            return cell.isoformat()
        if isinstance(cell, bool):
            return yes_no(cell)
        if isinstance(cell, Decimal):
            return f"{cell:f}"
        return str(cell) if isinstance(cell, float) else _text(str(cell))


def _text(text: str) -> str:
    if not text[:1].isalnum():
        text = neutralize(text)
    if '"' in text or "," in text or "\n" in text or "\r" in text:
        return '"' + text.replace('"', '""') + '"'
    return text


def yes_no(value: bool) -> str:
    return "yes" if value else "no"
