"""Writes rows as CSV, in chunks and in constant memory."""

import csv
import io
from collections.abc import Callable, Iterable, Iterator, Sequence
from datetime import date, datetime
from decimal import Decimal
from itertools import chain, islice
from typing import Any

from .formulas import neutralise

_ROWS_PER_CHUNK = 1000


def csv_chunks(
    header: Sequence[str], rows: Iterable[Sequence[Any]], *, bom: bool
) -> Iterator[bytes]:
    """UTF-8, which Excel recognises only with `bom`."""
    encoding = "utf-8-sig" if bom else "utf-8"
    remaining = chain([header], rows)
    while batch := list(islice(remaining, _ROWS_PER_CHUNK)):
        text = io.StringIO()
        csv.writer(text).writerows(
            [
                cell
                if (kind := type(cell)) in _AS_THEY_ARE or (kind is str and cell[:1].isalnum())
                else _CSV_FORMS.get(kind, _other)(cell)
                for cell in row
            ]
            for row in batch
        )
        yield text.getvalue().encode(encoding)
        encoding = "utf-8"


def yes_no(value: bool) -> str:
    return "yes" if value else "no"


def _other(cell: object) -> str:
    return cell.isoformat() if isinstance(cell, date) else neutralise(str(cell))


# The csv module writes these rightly by itself, and far sooner than a call for each cell.
_AS_THEY_ARE = frozenset({type(None), int, float, date})
_CSV_FORMS: dict[type, Callable[[Any], str]] = {
    str: neutralise,
    datetime: datetime.isoformat,
    bool: yes_no,
    Decimal: "{:f}".format,
}
