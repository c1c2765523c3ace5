"""Reads a cell as a date."""

import re
from contextlib import suppress
from datetime import date, datetime, time

from dateutil.parser import parserinfo
from django.utils.translation import gettext as _

from workbench.tables.problems import BadValue
from workbench.tables.text import plain

ORDERS = ("mdy", "dmy")

# Outside these a year is a slip, or another system's way to say "never".
_YEARS = range(1900, 2200)

_ENGLISH = parserinfo()
_TIME = re.compile(r"[T ](오[전후] )?\d{1,2}:\d\d.*", re.IGNORECASE)
_MIDNIGHT = re.compile(
    r"[T ](0?0:00(:00(\.0+)?)?|12:00(:00)? ?AM|오전 12:00(:00)?) ?(Z|UTC|[+-]\d\d(:?\d\d)?)?",
    re.IGNORECASE,
)
_COMPACT = re.compile(r"(\d{4})(\d\d)(\d\d)")
_KOREAN = re.compile(r"(\d+)년 ?(\d+)월 ?(\d+)일(?: [월화수목금토일]요일)?")
_YEAR_MONTH = re.compile(r"(\d{4})(?:[-/]|년 ?)(\d\d?)월?")
_ORDINAL = re.compile(r"(?<=\d)(st|nd|rd|th)\b", re.IGNORECASE)
_PART = re.compile(r"[^\s,./\-\u2010-\u2013]+")
_SERIAL = re.compile(r"\d{5}([.,]\d+)?")

# Keyed by each part's shape: n is one or two digits, Y four, and M a month's name.
_LAYOUTS = {"Ynn": "ymd", "YMn": "ymd", "nMY": "dmy", "MnY": "mdy"}


def date_readings(cell: object) -> dict[str, date]:
    """Return the cell's date under each order that can read it, or raise `BadValue`."""
    if isinstance(cell, datetime):
        if cell.time() != time.min:
            raise _has_time(cell)
        cell = cell.date()
    elif isinstance(cell, float) and cell.is_integer():
        cell = int(cell)
    readings = dict.fromkeys(ORDERS, cell) if isinstance(cell, date) else _parse(plain(str(cell)))
    if any(day.year not in _YEARS for day in readings.values()):
        message = _("“%(value)s” is not between the years %(first)s and %(last)s.")
        raise BadValue(message, cell, first=_YEARS[0], last=_YEARS[-1])
    return readings


def read_month(cell: object) -> date:
    """Return the first day of the cell's month. A spreadsheet may already have made it that."""
    found = _YEAR_MONTH.fullmatch(plain(str(cell)))
    with suppress(BadValue):
        day, *others = set(date_readings(f"{found[1]}-{found[2]}-1" if found else cell).values())
        if day.day == 1 and not others:
            return day
    raise BadValue(_("“%(value)s” is not a month. Write it like 2027-01."), cell)


def _parse(text: str) -> dict[str, date]:
    if _SERIAL.fullmatch(text):
        # Workbooks count from 1900 or from 1904, and a bare number does not say which.
        message = _("“%(value)s” is a spreadsheet's day number. Format the column as dates.")
        raise BadValue(message, text)
    clock = _TIME.search(text)
    parts = _split(text[: clock.start()] if clock else text)
    shape = "".join(map(_shape, parts))
    if shape in ("nnn", "nMn", "Mnn"):
        raise BadValue(_("“%(value)s” has a two-digit year. Write all four digits."), text)
    if shape != "nnY" and shape not in _LAYOUTS:
        raise BadValue(_("“%(value)s” is not a date. Write it like 2026-01-31."), text)
    if clock and not _MIDNIGHT.fullmatch(clock[0]):
        raise _has_time(text)

    numbers = [_ENGLISH.month(part) or int(part) for part in parts]
    readings = {}
    for order in ORDERS:
        field = dict(zip(_LAYOUTS.get(shape, order), numbers, strict=True))
        with suppress(ValueError):
            readings[order] = date(field["y"], field["m"], field["d"])
    if not readings:
        raise BadValue(_("“%(value)s” is not a day in the calendar."), text)
    return readings


def _split(text: str) -> list[str]:
    if found := _COMPACT.fullmatch(text) or _KOREAN.fullmatch(text):
        return list(found.groups())
    parts: list[str] = _PART.findall(_ORDINAL.sub("", text))
    return parts[1:] if parts and _ENGLISH.weekday(parts[0]) is not None else parts


def _shape(part: str) -> str:
    if part.isdecimal():
        return {1: "n", 2: "n", 4: "Y"}.get(len(part), "?")
    return "M" if _ENGLISH.month(part) else "?"


def _has_time(cell: object) -> BadValue:
    # An instant may fall on another day in the agency's time zone.
    return BadValue(_("“%(value)s” has a time of day. Give the date alone."), cell)
