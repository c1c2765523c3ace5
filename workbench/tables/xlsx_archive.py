"""Reads what calamine does not tell about a workbook: sizes, number formats and formulas."""

import posixpath
import re
from collections.abc import Iterator, Mapping
from typing import NamedTuple
from xml.etree import ElementTree
from zipfile import ZipFile

from django.utils.translation import gettext as _

from workbench.tables.limits import Limits
from workbench.tables.number_formats import BUILT_IN, special_format
from workbench.tables.problems import BadFile, bad_file
from workbench.tables.xlsx_special_cells import SpecialCellFinder, SpecialCells, column_number

_BLOCK_BYTES = 1 << 20
_MAX_SETTINGS_BYTES = 50 << 20

# A sheet's declared dimension is optional and counts cells that only have formatting.
_FILLED_CELL = re.compile(rb"""c\s(?:[^<>]*?\s)??r=["']([A-Z]{1,7})(\d{1,10})["'][^<>]*+(?<!/)>""")
_VALUE = re.compile(rb"[<:][vtf](?:\s[^<>]*)?>[^<]")
_FORMULA = re.compile(rb"f(?<=[<:]f)[\s/>]")


class Archive:
    """The parts of a workbook, found through its relationships because their names may vary."""

    def __init__(self, file: ZipFile, limits: Limits) -> None:
        self._file = file
        if sum(member.file_size for member in file.infolist()) > limits.bytes:
            message = _("Unpacked, the workbook is over %(limit)s MB. Save it as CSV, or split it.")
            raise bad_file(message % {"limit": limits.megabytes})
        # Reading every member to its end proves that the declared sizes are true.
        if damaged := file.testzip():
            raise ValueError(damaged)
        self._members = {name.replace("\\", "/").lower(): name for name in file.namelist()}

        main = _of_type(self._related(""), "officeDocument")
        if not main.endswith(".xml") or not (book := self._parse(main)).tag.endswith("workbook"):
            raise _not_a_workbook()
        related = self._related(main)
        self._sheets = {
            sheet.attrib["name"]: related[value].part
            for sheet in book.iterfind("{*}sheets/{*}sheet")
            for attribute, value in sheet.items()
            if attribute.endswith("}id") and value in related
        }
        self._styles = _of_type(related, "styles")
        self._settings = {
            name: value
            for element in ("{*}fileVersion", "{*}calcPr")
            for each in book.iterfind(element)
            for name, value in each.items()
        }

    def has_values(self, sheet: str) -> bool:
        return any(map(_VALUE.search, self._blocks(sheet)))

    def extent(self, sheet: str) -> tuple[int, int]:
        """Return the last row and the last column that hold something."""
        height = width = 0
        for block in self._blocks(sheet):
            if cells := _FILLED_CELL.findall(block):
                height = max(height, *map(int, {digits for _letters, digits in cells}))
                columns = {letters for letters, _digits in cells}
                width = max(width, *(column_number(letters.decode()) for letters in columns))
        return height, width

    def special_cells(self, sheet: str, currency: str) -> SpecialCells:
        """Return the cells whose stored value is not what a person sees in a spreadsheet."""
        formats = {
            str(style): special
            for style, code in enumerate(self._format_codes())
            if (special := special_format(code, currency))
        }
        # Searching is many times quicker than parsing, and most sheets have no such cell.
        signs = [_FORMULA]
        if formats:
            signs.append(re.compile(rf"""s=["'](?:{"|".join(formats)})["']""".encode()))
        if "0" not in formats and not any(
            sign.search(block) for block in self._blocks(sheet) for sign in signs
        ):
            return {}
        finder = SpecialCellFinder(formats, self._settings)
        with self._file.open(self._members[self._sheets[sheet]]) as part:
            finder.parser.ParseFile(part)
        return finder.found

    def _format_codes(self) -> list[str]:
        """Return the number format of each cell style."""
        if self._styles not in self._members:
            return []
        styles = self._parse(self._styles)
        codes = BUILT_IN | {
            each.get("numFmtId", ""): each.get("formatCode", "")
            for each in styles.iterfind("{*}numFmts/{*}numFmt")
        }
        return [codes.get(xf.get("numFmtId", ""), "") for xf in styles.iterfind("{*}cellXfs/{*}xf")]

    def _related(self, part: str) -> dict[str, "_Relationship"]:
        folder, name = posixpath.split(part)
        listing = posixpath.join(folder, "_rels", f"{name}.rels")
        if listing not in self._members:
            return {}
        return {
            each.attrib["Id"]: _Relationship(each.attrib["Type"], _part_name(folder, each))
            for each in self._parse(listing)
        }

    def _parse(self, part: str) -> ElementTree.Element:
        member = self._file.getinfo(self._members[part])
        if member.file_size > _MAX_SETTINGS_BYTES:
            message = _("The workbook's styles or settings are over %(limit)s MB. Save it as CSV.")
            raise bad_file(message % {"limit": _MAX_SETTINGS_BYTES >> 20})
        return ElementTree.fromstring(self._file.read(member))

    def _blocks(self, sheet: str) -> Iterator[bytes]:
        """Yield blocks that overlap, so that a cell cut by the end of one is whole in the next."""
        overlap = b""
        with self._file.open(self._members[self._sheets[sheet]]) as part:
            while block := part.read(_BLOCK_BYTES):
                yield overlap + block
                overlap = block[-10_000:]


class _Relationship(NamedTuple):
    type: str
    part: str


def _part_name(folder: str, relationship: ElementTree.Element) -> str:
    target = posixpath.join(folder, relationship.attrib["Target"])
    return posixpath.normpath(target).lstrip("/").lower()


def _of_type(related: Mapping[str, _Relationship], kind: str) -> str:
    return next((each.part for each in related.values() if each.type.endswith(f"/{kind}")), "")


def _not_a_workbook() -> BadFile:
    return bad_file(
        _(
            "This is not an XLSX workbook, but an archive, a document or another kind of "
            "spreadsheet, such as ODS, XLSB or Numbers. Save the table as XLSX or CSV UTF-8."
        )
    )
