"""What a caller expects to find in a file, and the limits on its size."""

from dataclasses import dataclass
from enum import Enum, auto
from typing import Literal

from django.utils.translation import gettext as _

from workbench.tables.problems import bad_file

MAX_BYTES = 250 << 20
MAX_ROWS = 1_000_000
MAX_COLUMNS = 16_384  # As in a spreadsheet.
MAX_LINE_LENGTH = 1_000_000
MAX_BLANK_ROWS = 2_000_000  # Room for a whole sheet of formatted, empty rows.
HEADER_WITHIN_ROWS = 100


class ColumnKind(Enum):
    TEXT = auto()  # str, trimmed and in NFC
    CODE = auto()  # TEXT, lower-cased
    DATE = auto()  # datetime.date
    MONTH = auto()  # datetime.date, its first day
    MONEY = auto()  # Decimal with the currency's places, never rounded
    YES_NO = auto()  # bool


@dataclass(frozen=True)
class Column:
    """One expected column. A required one must be in the header, and filled in every row."""

    name: str
    kind: ColumnKind = ColumnKind.TEXT
    required: bool = False
    max_length: int = 200
    multiline: bool = False
    alias: str = ""  # Another heading that a file may give it.

    @property
    def blank(self) -> str | None:
        return "" if self.kind in (ColumnKind.TEXT, ColumnKind.CODE) else None


@dataclass(frozen=True)
class Conventions:
    """The agency's settings for reading a file, which the file itself does not state."""

    currency: str = "USD"
    legacy_encoding: str = "cp1252"
    date_order: Literal["mdy", "dmy"] | None = None
    encoding: str | None = None  # Named for this file, in place of `legacy_encoding`.


@dataclass(frozen=True)
class Limits:
    rows: int = MAX_ROWS
    bytes: int = MAX_BYTES  # For a workbook, also when it is unpacked.

    @property
    def megabytes(self) -> int:
        return self.bytes >> 20

    def check_bytes(self, size: int) -> None:
        if size > self.bytes:
            message = _(
                "The file holds more than %(limit)s MB of data. Split it into smaller files."
            )
            raise bad_file(message % {"limit": self.megabytes})

    def check_rows(self, count: int) -> None:
        if count > self.rows:
            message = _("The file has more than %(limit)s rows. Split it into smaller files.")
            raise bad_file(message % {"limit": f"{self.rows:,}"})

    def check_sheet(self, name: str, rows: int, columns: int) -> None:
        self.check_rows(rows - HEADER_WITHIN_ROWS)
        # Empty cells count, since a sheet is loaded as a full rectangle.
        most_cells = 20 * self.rows
        if rows * columns > most_cells:
            message = _(
                "The sheet “%(name)s” spreads over %(rows)s rows and %(columns)s columns, which is "
                "too large: the limit is %(limit)s cells, counting empty ones. "
                "Delete any stray cells far from the table, or save it as CSV."
            )
            sizes = {"rows": f"{rows:,}", "columns": f"{columns:,}", "limit": f"{most_cells:,}"}
            raise bad_file(message % {"name": name, **sizes})


DEFAULT_LIMITS = Limits()
