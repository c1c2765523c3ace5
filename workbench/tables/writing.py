"""Writes rows as CSV or XLSX, sending each part of the file as soon as it is made.

XlsxWriter, even in constant-memory mode, takes four times as long, spools the rows to a
temporary file, and gives its first byte only once the whole workbook is finished.
"""

import io
import re
from collections.abc import Iterable, Iterator, Sequence
from datetime import date, datetime, timedelta
from decimal import Decimal
from functools import lru_cache
from html import escape
from itertools import chain, islice, product
from string import ascii_uppercase
from zipfile import ZIP_DEFLATED, ZipFile

from django.utils.translation import gettext

from workbench.tables.text import neutralize

SHEET_ROWS = 1_048_576
_SHEET_BYTES = 1 << 30  # Well short of needing Zip64, which a stream must declare in advance.
_CELL_UNITS = 32_767  # Of UTF-16.
_ROWS_PER_CHUNK = 1000

_OPEN_XML = "http://schemas.openxmlformats.org"
_MAIN = f'xmlns="{_OPEN_XML}/spreadsheetml/2006/main"'
_RELATED = f"{_OPEN_XML}/officeDocument/2006/relationships"
_DECLARATION = '<?xml version="1.0" encoding="UTF-8" standalone="yes"?>\n'

_COLUMNS = ["".join(letters) for n in (1, 2) for letters in product(ascii_uppercase, repeat=n)]
_DAY_ZERO = date(1899, 12, 30).toordinal()
# What XML cannot carry, and text that would be read as the format's escape for it. An escape starts
# with an underscore, so it can also complete the look of one just before it.
_NOT_XML = r"\x00-\x08\x0b-\x1f\ufffe\uffff"
_UNWRITABLE = re.compile(rf"[{_NOT_XML}]|_(?=x[0-9A-Fa-f]{{4}}[_{_NOT_XML}])")

# A cell's style is a position in this list, or the one after it for a heading.
_PATTERNS = ["General", "yyyy-mm-dd", "yyyy-mm-dd hh:mm:ss", "0", "0.0", "0.00", "0.000", "0.0000"]
_DAY, _INSTANT, _WHOLE, _HEADING = 1, 2, 3, len(_PATTERNS)


def xlsx_chunks(
    header: Sequence[str], rows: Iterable[Sequence[object]], *, sheet_rows: int = SHEET_ROWS
) -> Iterator[bytes]:
    """Yield a workbook. Rows that one sheet cannot hold continue in the next, under the header."""
    pipe, remaining, sheets = _Pipe(), iter(rows), 0
    with ZipFile(pipe, "w", ZIP_DEFLATED, compresslevel=1) as archive:
        ahead = list(islice(remaining, 1))
        while ahead or not sheets:
            sheets += 1
            with archive.open(f"xl/worksheets/sheet{sheets}.xml", "w") as sheet:
                for part in _sheet(header, islice(chain(ahead, remaining), sheet_rows - 1)):
                    sheet.write(part.encode())
                    yield pipe.drain()
            ahead = list(islice(remaining, 1))
        for name, xml in _other_parts(range(1, sheets + 1)).items():
            archive.writestr(name, _DECLARATION + xml)
    yield pipe.drain()


class _Pipe(io.RawIOBase):
    """A buffer that cannot seek, so the archive never goes back to what has been sent."""

    def __init__(self) -> None:
        self._held = bytearray()

    def write(self, data: bytes) -> int:  # type: ignore[override]
        self._held += data
        return len(data)

    def drain(self) -> bytes:
        held, self._held = self._held, bytearray()
        return bytes(held)


def _sheet(header: Sequence[str], rows: Iterator[Sequence[object]]) -> Iterator[str]:
    headings = "".join(
        f'<c r="{column}1" s="{_HEADING}"{_text(heading)}</c>'
        for column, heading in zip(_COLUMNS, header, strict=False)
    )
    # The columns are wide enough for a date and time, which would otherwise show as #####.
    yield (
        f'{_DECLARATION}<worksheet {_MAIN}><sheetViews><sheetView workbookViewId="0">'
        '<pane ySplit="1" topLeftCell="A2" activePane="bottomLeft" state="frozen"/>'
        f'</sheetView></sheetViews><cols><col min="1" max="{len(header)}" width="20" '
        f'customWidth="1"/></cols><sheetData><row r="1">{headings}</row>'
    )
    numbered, size = enumerate(rows, 2), 0
    while size < _SHEET_BYTES and (batch := list(islice(numbered, _ROWS_PER_CHUNK))):
        part = "".join([_row(str(number), row) for number, row in batch])
        size += len(part.encode())
        yield part
    yield "</sheetData></worksheet>"


def _row(number: str, row: Sequence[object]) -> str:
    cells = [
        f'<c r="{column}{number}"{_value(cell)}</c>'
        for column, cell in zip(_COLUMNS, row, strict=False)
        if cell is not None and cell != ""
    ]
    return f'<row r="{number}">{"".join(cells)}</row>'


def _value(cell: object) -> str:
    if type(cell) is str:
        return _text(cell)
    if isinstance(cell, bool):
        return _text(yes_no(cell))
    if isinstance(cell, int | float):
        return f"><v>{cell}</v>"
    if isinstance(cell, Decimal):
        places = len(f"{cell:f}".partition(".")[2])
        return f' s="{min(_WHOLE + places, _HEADING - 1)}"><v>{cell:f}</v>'
    if isinstance(cell, datetime) and cell.year > 1900:
        clock = timedelta(hours=cell.hour, minutes=cell.minute, seconds=cell.second)
        return f' s="{_INSTANT}"><v>{cell.toordinal() - _DAY_ZERO + clock / timedelta(1)}</v>'
    if isinstance(cell, date) and cell.year > 1900:
        return f' s="{_DAY}"><v>{cell.toordinal() - _DAY_ZERO}</v>'
    return _text(str(cell))


def _text(text: str) -> str:
    """Return an inline string, which a spreadsheet never takes for a formula or a number."""
    if len(text) < 100:
        return _short_text(text)
    if len(units := text.encode("utf-16-le")) > 2 * _CELL_UNITS:
        notice = " " + gettext("[Cut short. The CSV export has all of it.]")
        text = units[: 2 * (_CELL_UNITS - len(notice))].decode("utf-16-le", "ignore") + notice
    return _inline(text)


def _inline(text: str) -> str:
    writable = _UNWRITABLE.sub(lambda found: f"_x{ord(found[0]):04X}_", escape(text, quote=False))
    return f' t="inlineStr"><is><t xml:space="preserve">{writable}</t></is>'


_short_text = lru_cache(maxsize=4096)(_inline)


def _other_parts(sheets: range) -> dict[str, str]:
    parts = {f"sheet{n}": ("worksheet", f"worksheets/sheet{n}.xml") for n in sheets}
    parts["styles"] = ("styles", "styles.xml")
    types = "".join(
        f'<Override PartName="/xl/{path}" ContentType='
        f'"application/vnd.openxmlformats-officedocument.spreadsheetml.{kind}+xml"/>'
        for kind, path in [("sheet.main", "workbook.xml"), *parts.values()]
    )
    tabs = "".join(f'<sheet name="Sheet{n}" sheetId="{n}" r:id="sheet{n}"/>' for n in sheets)
    return {
        "[Content_Types].xml": (
            f'<Types xmlns="{_OPEN_XML}/package/2006/content-types"><Default Extension="rels" '
            'ContentType="application/vnd.openxmlformats-package.relationships+xml"/>'
            f'<Default Extension="xml" ContentType="application/xml"/>{types}</Types>'
        ),
        "_rels/.rels": _relationships({"book": ("officeDocument", "xl/workbook.xml")}),
        "xl/workbook.xml": (
            f'<workbook {_MAIN} xmlns:r="{_RELATED}"><bookViews><workbookView/></bookViews>'
            f"<sheets>{tabs}</sheets></workbook>"
        ),
        "xl/_rels/workbook.xml.rels": _relationships(parts),
        "xl/styles.xml": _styles(),
    }


def _relationships(parts: dict[str, tuple[str, str]]) -> str:
    each = "".join(
        f'<Relationship Id="{name}" Type="{_RELATED}/{kind}" Target="{path}"/>'
        for name, (kind, path) in parts.items()
    )
    return f'<Relationships xmlns="{_OPEN_XML}/package/2006/relationships">{each}</Relationships>'


def _styles() -> str:
    own = dict(enumerate(_PATTERNS[1:], 164))  # Lower ids are built in.
    patterns = "".join(f'<numFmt numFmtId="{n}" formatCode="{code}"/>' for n, code in own.items())
    numbers = "".join(f'<xf numFmtId="{n}" xfId="0" applyNumberFormat="1"/>' for n in [0, *own])
    font = '<sz val="11"/><name val="Calibri"/>'
    return (
        f"<styleSheet {_MAIN}><numFmts>{patterns}</numFmts>"
        f"<fonts><font>{font}</font><font><b/>{font}</font></fonts>"
        '<fills><fill><patternFill patternType="none"/></fill>'
        '<fill><patternFill patternType="gray125"/></fill></fills>'
        "<borders><border><left/><right/><top/><bottom/><diagonal/></border></borders>"
        '<cellStyleXfs><xf numFmtId="0" fontId="0" fillId="0" borderId="0"/></cellStyleXfs>'
        f'<cellXfs>{numbers}<xf numFmtId="0" fontId="1" xfId="0" applyFont="1"/></cellXfs>'
        '<cellStyles><cellStyle name="Normal" xfId="0" builtinId="0"/></cellStyles></styleSheet>'
    )


def csv_chunks(
    header: Sequence[str], rows: Iterable[Sequence[object]], *, bom: bool
) -> Iterator[bytes]:
    """Yield RFC 4180 CSV in UTF-8, which Excel recognizes only with `bom`."""
    encoding = "utf-8-sig" if bom else "utf-8"
    remaining = chain([header], rows)
    while batch := list(islice(remaining, _ROWS_PER_CHUNK)):
        field = _CsvFields({None: ""}).__getitem__
        lines = [",".join(map(field, row)) or '""' for row in batch]
        yield ("\r\n".join(lines) + "\r\n").encode(encoding)
        encoding = "utf-8"


class _CsvFields(dict[object, str]):
    """Formats cells and caches repeated text, which takes half the csv module's time.

    Only text is cached: 1, True and 1.00 are one key, but are written differently.
    """

    def __missing__(self, cell: object) -> str:
        if type(cell) is int:
            return str(cell)
        if isinstance(cell, str):
            self[cell] = written = _csv_text(str(cell))
            return written
        if isinstance(cell, date):
            return cell.isoformat()
        if isinstance(cell, bool):
            return yes_no(cell)
        if isinstance(cell, Decimal):
            return f"{cell:f}"
        return str(cell) if isinstance(cell, float) else _csv_text(str(cell))


def _csv_text(text: str) -> str:
    if not text[:1].isalnum():
        text = neutralize(text)
    if '"' in text or "," in text or "\n" in text or "\r" in text:
        return '"' + text.replace('"', '""') + '"'
    return text


def yes_no(value: bool) -> str:
    return "yes" if value else "no"
