"""Reads a cell as text or as yes or no, and keeps a spreadsheet from running text as a formula."""

import re
import unicodedata
from itertools import groupby

from django.utils.translation import gettext as _

from workbench.tables.columns import Column, ColumnKind
from workbench.tables.problems import BadValue

_SPACES = "".join(filter(str.isspace, map(chr, range(0x3001))))
_ZERO_WIDTH = "\u200b\u200c\u200d\u200e\u200f\u202a\u202b\u202c\u2060\ufeff"
PADDING = _SPACES + _ZERO_WIDTH

_NO_BREAK_SPACE = re.compile(r"[\xa0\u2007\u202f]")
_LINE_BREAK = re.compile(r"\r\n?|[\u2028\u2029]")
_CONTROL = re.compile(r"[\x00-\x09\x0b-\x1f\x7f-\x9f]")

# A spreadsheet keeps 15 digits of a number, and saves 12 or more to CSV as 1.23457E+11.
_FIRST_INEXACT_NUMBER = 1e15
_SHORTENED_NUMBER = re.compile(r"\d([.,]\d+)?E\+[1-9]\d")

# The bytes that go on a UTF-8 character, as cp1252 shows them, less marks that can end a word.
_TAIL = r"[€\u201aƒ„†‡\u02c6‰Š\u2039ŒŽ•\u02dcšœžŸ\xa1-\xba\xbc-\xbf]"
# UTF-8 that was read as cp1252, or another script's code page that was: no word has such a run.
_GARBLED = re.compile(rf"[ÂÃ]{_TAIL}|â€|[à-í]{_TAIL}{{2}}|([\xa1-\xff])(?!\1)[\xa1-\xff]{{4}}")
# Accents from a Macintosh, MS-DOS or Central European file, as cp1252 shows them inside a word.
_MISPLACED = re.compile(
    r"[a-z][ŠŒŽŸ\u201aƒ\u02c6\u02dc¤]|[A-Za-z][\u201a„ƒ†‡\u02c6‰\u2039\u203a\u02dc¡¢£¤¥¹³¿][a-z]"
)
# What a name becomes when it is saved in a code page that lacks its script.
_QUESTION_MARKS = re.compile(r"\?[? ]*\?")
_NULLS = frozenset({"NULL", r"\N"})

_YES = frozenset({"yes", "y", "true", "t", "1", "예", "네"})
_NO = frozenset({"no", "n", "false", "f", "0", "아니요", "아니오"})


# Text that already starts with apostrophes gains one too, so that removing one is always right.
FORMULA = re.compile(r"[\s']*[=+\-@\uff1d\uff0b\uff0d\uff20]")

# How reports keep a spreadsheet from dropping leading zeros.
_QUOTED_TEXT = re.compile(r'="([^"]*)"')


def is_blank(cell: object) -> bool:
    return isinstance(cell, str) and not cell.strip(PADDING)


def plain(text: str) -> str:
    """Return the text trimmed, with full-width characters and unusual spaces as ASCII.

    Superscripts, fractions and circled numbers stay, or 600 with a footnote's mark would be 6001.
    """
    if not text.isascii():
        runs = groupby(text, lambda char: unicodedata.category(char) == "No")
        text = "".join(
            "".join(run) if stays else unicodedata.normalize("NFKC", "".join(run))
            for stays, run in runs
        )
    return text.strip(PADDING)


def read_text(column: Column, cell: object) -> str:
    text = cell if isinstance(cell, str) else _number_as_text(cell)
    if not (text.isascii() and text.isprintable()):
        text = _normalize(text, multiline=column.multiline)
    if "E+" in text and _SHORTENED_NUMBER.fullmatch(text):
        raise _lost_digits(text)
    if text in _NULLS:
        raise BadValue(_("“%(value)s” is a database's word for no value. Leave it blank."), text)
    if "?" in text and _QUESTION_MARKS.fullmatch(text):
        raise _lost_character(text)
    if column.kind is ColumnKind.CODE:
        text = plain(text).lower()
    if len(text) > column.max_length:
        message = _("This has %(length)s characters, and the most allowed is %(limit)s.")
        raise BadValue(message, length=len(text), limit=column.max_length)
    return text


def read_yes_no(cell: object) -> bool:
    word = plain(f"{cell:g}" if isinstance(cell, float) else str(cell)).lower()
    if word not in _YES and word not in _NO:
        raise BadValue(_("“%(value)s” is neither yes nor no."), cell)
    return word in _YES


def _number_as_text(cell: object) -> str:
    if isinstance(cell, bool):
        return str(cell).upper()
    if not isinstance(cell, int | float):
        message = _(
            "The spreadsheet has made this a date or time (%(value)s). "
            "Format the column as text and enter it again."
        )
        raise BadValue(message, cell)
    if not abs(cell) < _FIRST_INEXACT_NUMBER:
        raise _lost_digits(cell)
    return f"{cell:.15g}"


def _lost_digits(cell: object) -> BadValue:
    message = _(
        "The spreadsheet has shortened a long number to %(value)s. "
        "Format the column as text and enter it again."
    )
    return BadValue(message, cell)


def _normalize(text: str, *, multiline: bool) -> str:
    text = _LINE_BREAK.sub("\n", _NO_BREAK_SPACE.sub(" ", text))
    if "\n" in text and not multiline:
        raise BadValue(_("“%(value)s” has a line break. Put it on one line."), text)
    if control := _CONTROL.search(text):
        message = _("“%(value)s” has a tab or other control character (%(code)s). Remove it.")
        raise BadValue(message, text, code=f"U+{ord(control[0]):04X}")
    if "\N{REPLACEMENT CHARACTER}" in text:
        raise _lost_character(text)
    if _GARBLED.search(text) or _MISPLACED.search(text):
        message = _(
            "“%(value)s” looks garbled by a wrong encoding. Save the original as CSV UTF-8, "
            "or name its encoding, on the upload form or as --encoding."
        )
        raise BadValue(message, text)
    return unicodedata.normalize("NFC", text)


def _lost_character(text: str) -> BadValue:
    message = _(
        "“%(value)s” has a character lost to a wrong encoding. "
        "Correct it and save the file as CSV UTF-8, or name the file's encoding, "
        "on the upload form or as --encoding."
    )
    return BadValue(message, text)


def neutralize(text: str) -> str:
    """Return the text with a leading apostrophe if a spreadsheet would run it."""
    return "'" + text if FORMULA.match(text) else text


def restore(text: str) -> str:
    """Return the text without the apostrophe or ="..." that protected it."""
    if text.startswith("=") and (quoted := _QUOTED_TEXT.fullmatch(text)):
        return quoted[1]
    return text[1:] if text.startswith("'") and FORMULA.match(text) else text
