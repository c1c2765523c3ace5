"""The one normal form of references, payee ids, codes, usernames and email addresses.

Store what `clean_identifier` or `clean_email` returns, and compare what `identifier_key` or
`email_key` returns. An earlier version stored identifiers as typed, so take the key of both sides.
"""

import re
import unicodedata
from collections.abc import Iterable
from functools import lru_cache
from typing import Generic, TypeVar

from django.core.exceptions import ValidationError
from django.db.models import BooleanField, Func, TextField
from django.utils.translation import gettext as _

from workbench.tables.text import FORMULA

T = TypeVar("T")

# An import asks about each identifier several times, within one batch of rows.
_CACHE_SIZE = 1 << 14

# Unicode's default ignorable code points, with the blank braille cell and the annotation marks.
_INVISIBLE = (
    r"[\u00ad\u034f\u061c\u115f\u1160\u17b4\u17b5\u180b-\u180f\u200b-\u200f\u202a-\u202e"
    r"\u2060-\u206f\u2800\u3164\ufe00-\ufe0f\ufeff\uffa0\ufff0-\ufffb"
    r"\U0001bca0-\U0001bca3\U0001d173-\U0001d17a\U000e0000-\U000e0fff]"
)
_HYPHENS = (
    r"[\u02d7\u058a\u05be\u1806\u2010-\u2015\u2043\u207b\u208b\u2212\u2500\u2796\u2e3a\u2e3b"
    r"\ufe31\ufe32\ufe58]"
)
_APOSTROPHES = r"[\u02b9\u02bc\u2018\u2019\u201b\u2032]"
_SLASHES = r"[\u2044\u2215]"
_SPACES = r"[\t-\r \u0085\u1680\u2028\u2029]+"
# NFKC would turn an acute accent, typed for an apostrophe, into a space and a mark.
_BEFORE_NFKC = [(_INVISIBLE, ""), (r"\u00b4", "'")]
_AFTER_NFKC = [(_HYPHENS, "-"), (_APOSTROPHES, "'"), (_SLASHES, "/")]

# Cyrillic and Greek capitals that are drawn like Latin ones.
_LOOK_ALIKES = (
    "\u0410\u0412\u0421\u0415\u041d\u0406\u0408\u041a\u041c\u041e\u0420\u0405\u0422\u0425\u0423"
    "\u0391\u0392\u0395\u0397\u0399\u039a\u039c\u039d\u039f\u03a1\u03a4\u03a7\u03a5\u0396",
    "ABCEHIJKMOPSTXYABEHIKMNOPTXYZ",
)
_AS_LATIN = str.maketrans(*_LOOK_ALIKES)

_PUNCTUATION = re.compile(r"[ -/:-@\[-`{-~\u00b7\u2022\u25a1\u3001\u3002]")
# What people write where they have no value, once its spaces and punctuation are left out.
_PLACEHOLDER = re.compile(
    "|0+|X+|9{9,}|NA|NAN|NIL|NO|NONE|NULL|BLANK|EMPTY|MISSING|PENDING|UNDEFINED|UNK|UNKNOWN"
    "|TBA|TBC|TBD|TODO|NOID|NOPAYEE(ID)?|NONEYET|UNASSIGNED|UNAVAILABLE|PLACEHOLDER"
    "|NOT(YET)?(APPLICABLE|ASSIGNED|AVAILABLE|GIVEN|KNOWN|PROVIDED|SET|ONFILE)|NOTYET"
    "|TOBE(ADVISED|ASSIGNED|CONFIRMED|DETERMINED)|없음|해당(사항)?없음|미정|미상|모름"
)


def clean_identifier(text: str) -> str:
    """Return the text without invisible characters, and with plain hyphens, spaces and widths.

    Capitals stay as they were typed.
    """
    if text.isascii() and text.isprintable() and " " not in text:
        return text
    if not text.isascii():
        for pattern, replacement in _BEFORE_NFKC:
            text = re.sub(pattern, replacement, text)
        text = unicodedata.normalize("NFKC", text)
        for pattern, replacement in _AFTER_NFKC:
            text = re.sub(pattern, replacement, text)
    return re.sub(_SPACES, " ", text).strip(" ")


@lru_cache(_CACHE_SIZE)
def identifier_key(text: str) -> str:
    """Return a text that is equal for any two spellings of one identifier. It is never shown."""
    if (text := clean_identifier(text)).isascii():
        return text.upper()
    # Letter by letter, as PostgreSQL does it: ß does not become SS.
    capitals = (min(each.upper(), each.title(), each, key=len) for each in text)
    return "".join(capitals).translate(_AS_LATIN)


class ByIdentifier(Generic[T]):
    """Finds a record by any spelling of its identifier.

    An earlier version could store two records under two spellings of one identifier. Each of those
    is found by its own spelling, and any other spelling finds the one that was added first.
    """

    def __init__(self, records: Iterable[tuple[str, T]] = ()) -> None:
        self._by_spelling: dict[str, T] = {}
        self._by_key: dict[str, T] = {}
        for identifier, record in records:
            self.add(identifier, record)

    def add(self, identifier: str, record: T) -> None:
        self._by_spelling.setdefault(identifier, record)
        self._by_key.setdefault(identifier_key(identifier), record)

    def get(self, identifier: str) -> T | None:
        return self._by_spelling.get(identifier) or self._by_key.get(identifier_key(identifier))

    def values(self) -> Iterable[T]:
        return self._by_spelling.values()


def clean_identifier_sql(text: str) -> str:
    """Return the SQL that does what `clean_identifier` does, to a column or a named parameter."""

    def replaced(sql: str, replacements: list[tuple[str, str]]) -> str:
        for pattern, replacement in replacements:
            sql = f"regexp_replace({sql}, '{pattern}', $${replacement}$$, 'g')"
        return sql

    normalized = f"normalize({replaced(text, _BEFORE_NFKC)}, NFKC)"
    cleaned = f"btrim({replaced(normalized, [*_AFTER_NFKC, (_SPACES, ' ')])})"
    return f"(CASE WHEN {text} ~ '[^!-~]' THEN {cleaned} ELSE {text} END)"


class CleanIdentifier(Func):
    """`clean_identifier` in SQL. Indexes store its results, so rebuild them if it changes."""

    template = clean_identifier_sql("%(expressions)s")
    output_field = TextField()


class IdentifierKey(Func):
    """`identifier_key` in SQL, which finds a record however its identifier was stored."""

    template = (
        "(CASE WHEN %(expressions)s ~ '[^!-~]' "
        f"THEN translate(upper({CleanIdentifier.template}), '{_LOOK_ALIKES[0]}', "
        f"'{_LOOK_ALIKES[1]}') ELSE upper(%(expressions)s) END)"
    )
    output_field = TextField()


class IsUnclean(Func):
    """Whether an earlier version stored this identifier in other than its normal form."""

    template = f"(%(expressions)s <> {CleanIdentifier.template})"
    output_field = BooleanField()


class IsFormula(Func):
    """`is_formula` in SQL, for indexes and constraints."""

    template = f"({CleanIdentifier.template} ~ $re$^{FORMULA.pattern}$re$)"
    output_field = BooleanField()


class IsPlaceholder(Func):
    """`is_placeholder` in SQL, for indexes and constraints."""

    template = (
        f"(regexp_replace({IdentifierKey.template}, '{_PUNCTUATION.pattern}', '', 'g') "
        f"~ '^({_PLACEHOLDER.pattern})$')"
    )
    output_field = BooleanField()


def clean_email(text: str) -> str:
    """Return the address as its reader sees it. This does not check that it is an address."""
    return clean_identifier(text)


def email_key(text: str) -> str:
    """Return a text that is equal for any two spellings of one email address."""
    return clean_email(text).lower()


@lru_cache(_CACHE_SIZE)
def is_placeholder(text: str) -> bool:
    """Return whether the text is blank, or only says that there is no value, as N/A does."""
    return bool(_PLACEHOLDER.fullmatch(_PUNCTUATION.sub("", identifier_key(text))))


def is_formula(text: str) -> bool:
    """Return whether a spreadsheet would run the text instead of showing it."""
    return bool(FORMULA.match(clean_identifier(text)))


def check_identifier(text: str) -> None:
    """Refuse a reference or payee id that could not be written in a bank's file as it is."""
    if is_placeholder(text):
        raise ValidationError(_("“%s” is a placeholder, not an ID.") % text)
    if is_formula(text):
        message = _("A spreadsheet would run “%s” as a formula. An ID cannot start with = + - @.")
        raise ValidationError(message % text)
