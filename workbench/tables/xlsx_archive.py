"""Reads what calamine does not tell about a workbook: sizes, number formats and formulas."""

import posixpath
import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import lru_cache
from typing import NamedTuple
from xml.etree import ElementTree
from xml.parsers import expat
from zipfile import ZipFile

from django.utils.translation import gettext
from django.utils.translation import gettext_lazy as _

from workbench.lazy import StrOrPromise
from workbench.tables.columns import Limits
from workbench.tables.header import column_letter
from workbench.tables.number_formats import BUILT_IN, NumberFormat, special_format
from workbench.tables.problems import bad_file

_BLOCK_BYTES = 1 << 20
_MAX_SETTINGS_BYTES = 50 << 20

# A sheet's declared dimension is optional and counts cells that only have formatting.
_FILLED_CELL = re.compile(rb"""c\s(?:[^<>]*?\s)??r=["']([A-Z]{1,7})(\d{1,10})["'][^<>]*+(?<!/)>""")
_VALUE = re.compile(rb"[<:][vtf](?:\s[^<>]*)?>[^<]")
_FORMULA = re.compile(rb"f(?<=[<:]f)[\s/>]")

_TRUE = ("1", "true")

_FALSE = ("0", "false")

_NEVER_CALCULATED = _(
    "The formula in cell %(cell)s has never been calculated. Open the workbook "
    "in a spreadsheet, recalculate it, and save it again."
)

_CALCULATION_IS_OFF = _(
    "The formula in cell %(cell)s may not have been calculated. Open the workbook "
    "in a spreadsheet, turn on automatic calculation, and save it again."
)

_ZERO_FROM_LIBREOFFICE = _(
    "The formula in cell %(cell)s shows 0, but LibreOffice may not have calculated it. Open the "
    "workbook, press Ctrl+Shift+F9, and save it again. If the value really is 0, type 0 there."
)


@dataclass(frozen=True, slots=True)
class UncalculatedFormula:
    """A workbook's formula whose stored result, if it has one, may not be its real result."""

    row: int
    column: int
    message: StrOrPromise  # It names the cell as %(cell)s.

    def describe(self) -> str:
        return self.message % {"cell": f"{column_letter(self.column - 1)}{self.row}"}


# Rows and columns are counted from 1, as a spreadsheet does.
SpecialCells = dict[int, dict[int, NumberFormat | UncalculatedFormula]]


class Archive:
    """The parts of a workbook, found through its relationships because their names may vary."""

    def __init__(self, file: ZipFile, limits: Limits) -> None:
        self._file = file
        if sum(member.file_size for member in file.infolist()) > limits.bytes:
            message = gettext(
                "Unpacked, the workbook is over %(limit)s MB. Save it as CSV, or split it."
            )
            raise bad_file(message % {"limit": limits.megabytes})
        # Reading every member to its end proves that the declared sizes are true.
        if damaged := file.testzip():
            raise ValueError(damaged)
        self._members = {name.replace("\\", "/").lower(): name for name in file.namelist()}

        main = _of_type(self._related(""), "officeDocument")
        if not main.endswith(".xml") or not (book := self._parse(main)).tag.endswith("workbook"):
            message = gettext(
                "This is not an XLSX workbook, but an archive, a document or another kind of "
                "spreadsheet, such as ODS, XLSB or Numbers. Save the table as XLSX or CSV UTF-8."
            )
            raise bad_file(message)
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
            message = gettext(
                "The workbook's styles or settings are over %(limit)s MB. Save it as CSV."
            )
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


class SpecialCellFinder:
    """Goes through a sheet's XML in constant memory, and keeps the special cells in `found`."""

    def __init__(self, formats: Mapping[str, NumberFormat], settings: Mapping[str, str]) -> None:
        self.found: SpecialCells = {}
        self.parser = expat.ParserCreate()
        self.parser.StartElementHandler = self._start
        self._formats = formats
        # A program that cannot calculate stores 0, and asks the spreadsheet to do it on opening.
        self._zero_is_a_stand_in = settings.get("fullCalcOnLoad") in _TRUE
        # LibreOffice ignores that request, keeps the 0, and drops the request when it saves.
        self._is_from_libreoffice = settings.get("appName") == "Calc"
        self._results_are_stale = settings.get("calcCompleted") in _FALSE or (
            settings.get("calcMode") == "manual" and settings.get("calcOnSave") in _FALSE
        )
        self._row = self._column = 0
        self._cell: dict[str, str] = {}
        self._result: list[str] = []

    def _start(self, name: str, attributes: dict[str, str]) -> None:
        tag = _local_name(name)
        if tag == "c":
            self._cell = attributes
            # A cell without an address follows the one before it.
            if address := attributes.get("r"):
                letters = address.rstrip("0123456789")
                self._row, self._column = int(address[len(letters) :]), column_number(letters)
            else:
                self._column += 1
            if special := self._formats.get(attributes.get("s", "0")):
                self.found.setdefault(self._row, {})[self._column] = special
        elif tag == "row":
            self._row, self._column = int(attributes.get("r", self._row + 1)), 0
        elif tag == "f":
            self.parser.EndElementHandler = self._end_within_formula_cell
            self.parser.CharacterDataHandler = self._result.append
        elif tag == "extLst":
            # Formulas from here on belong to validations and the like.
            self.parser.StartElementHandler = None

    def _end_within_formula_cell(self, name: str) -> None:
        tag = _local_name(name)
        if tag == "f":
            self._result.clear()
        elif tag == "c":
            if (reason := self._why_untrusted("".join(self._result).strip())) is not None:
                formula = UncalculatedFormula(self._row, self._column, reason)
                self.found.setdefault(self._row, {})[self._column] = formula
            self.parser.EndElementHandler = self.parser.CharacterDataHandler = None

    def _why_untrusted(self, result: str) -> StrOrPromise | None:
        """Return why the formula's stored result cannot be trusted, if it cannot."""
        kind = self._cell.get("t", "n")
        if self._results_are_stale:
            return _CALCULATION_IS_OFF
        if result.strip("0.") or kind == "s":
            return None
        if self._zero_is_a_stand_in or not (result or kind == "str"):
            return _NEVER_CALCULATED
        return _ZERO_FROM_LIBREOFFICE if self._is_from_libreoffice and kind == "n" else None


@lru_cache(256)
def _local_name(name: str) -> str:
    return name.rpartition(":")[2]


@lru_cache(256)
def column_number(letters: str) -> int:
    return sum((ord(each) - ord("@")) * 26**place for place, each in enumerate(letters[::-1]))
