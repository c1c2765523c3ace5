"""How large a file may be."""

from django.utils.translation import gettext as _

from .problems import bad_file

MAX_MEGABYTES = 250
MAX_BYTES = MAX_MEGABYTES << 20
MAX_ROWS = 1_000_000

# A sheet is loaded as a full rectangle, so its empty cells take memory too.
MAX_CELLS = 20_000_000
MAX_COLUMNS = 16_384  # As in a spreadsheet.
MAX_LINE_LENGTH = 1_000_000
HEADER_WITHIN_ROWS = 100


def check_bytes(size: int) -> None:
    if size > MAX_BYTES:
        message = _("The file holds more than %(limit)s MB of data. Split it into smaller files.")
        raise bad_file(message % {"limit": MAX_MEGABYTES})


def check_rows(count: int) -> None:
    if count > MAX_ROWS:
        message = _("The file has more than %(limit)s rows. Split it into smaller files.")
        raise bad_file(message % {"limit": f"{MAX_ROWS:,}"})
