"""The limits on a file's size."""

from dataclasses import dataclass

from django.utils.translation import gettext as _

from workbench.tables.problems import bad_file

MAX_BYTES = 250 << 20
MAX_ROWS = 1_000_000
MAX_COLUMNS = 16_384  # As in a spreadsheet.
MAX_LINE_LENGTH = 1_000_000
MAX_BLANK_ROWS = 2_000_000  # Room for a whole sheet of formatted, empty rows.
HEADER_WITHIN_ROWS = 100


@dataclass(frozen=True)
class Limits:
    rows: int = MAX_ROWS
    bytes: int = MAX_BYTES  # For a workbook, also when it is unpacked.

    @property
    def megabytes(self) -> int:
        return self.bytes >> 20

    @property
    def cells(self) -> int:
        """The most cells in a sheet. Empty ones count, since it is loaded as a full rectangle."""
        return 20 * self.rows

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
        if rows * columns > self.cells:
            message = _(
                "The sheet “%(name)s” spreads over %(rows)s rows and %(columns)s columns, which is "
                "too large: the limit is %(limit)s cells, counting empty ones. "
                "Delete any stray cells far from the table, or save it as CSV."
            )
            sizes = {"rows": f"{rows:,}", "columns": f"{columns:,}", "limit": f"{self.cells:,}"}
            raise bad_file(message % {"name": name, **sizes})


DEFAULT_LIMITS = Limits()
