"""What a caller expects to find in a file."""

from dataclasses import dataclass
from enum import Enum, auto
from typing import Literal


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
