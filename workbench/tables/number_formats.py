"""The number formats that make a workbook's cell mean something other than its stored number."""

import re
from contextlib import suppress
from dataclasses import dataclass
from functools import lru_cache
from locale import windows_locale

from babel import Locale, UnknownLocaleError
from babel.numbers import get_currency_symbol, get_territory_currencies
from django.utils.translation import gettext as _

from workbench.tables.money import is_symbol_of
from workbench.tables.problems import BadValue

# Of the formats that a workbook names only by number, these are the ones that matter here.
BUILT_IN = {"9": "0%", "10": "0.00%"}

_TOKEN = re.compile(r'"[^"]*"|\[[^\]]*\]|[\\_*].|General|E[+-]|.', re.IGNORECASE)
_CURRENCY = re.compile(r"\[\$([^-\]]+)(?:-([^\]]+))?\]")
_DATE_PART = re.compile(r"[ymdhs]|\[[hms]+\]", re.IGNORECASE)
_DIGITS = ("0", "#", "?")
_NOT_A_LABEL = re.compile(r"(/|\bper |\ba )\s*mo(nth)?\b\.?|\bmonthly\b|[-+()']", re.IGNORECASE)


@dataclass(frozen=True, eq=False)
class NumberFormat:
    """How a cell's format changes the meaning of its number."""

    code: str
    unit: str  # What it shows an amount in, if that is not the agency's currency.
    # The digits and the fixed text of an id, or None if its layout is too intricate to follow.
    layout: tuple[str, ...] | None


class ShownNumber(str):
    """An id as its cell's format shows it, such as 00123. `stored` is the bare number, 123."""

    stored: str


@dataclass(frozen=True, slots=True)
class FormattedNumber:
    number: float
    format: NumberFormat

    def __str__(self) -> str:
        return f"{self.number:.15g}"

    def as_amount(self, currency: str) -> float:
        if self.format.unit:
            message = _(
                "The cell shows %(value)s in “%(unit)s”, and amounts must be in %(currency)s. "
                "Give the amount in %(currency)s, and format the cell as a plain number."
            )
            raise BadValue(message, self, unit=self.format.unit, currency=currency)
        return self.number

    def as_shown(self) -> ShownNumber | float:
        """Return the id that the cell shows, such as 00123 for 123 in the format 00000."""
        layout = self.format.layout
        if layout == () or abs(self.number) >= 1e15:
            return self.number
        if layout is None or self.number < 0 or self.number % 1:
            message = _(
                "The cell holds %(value)s, but its format (%(code)s) shows something else. "
                "Format the column as text and enter it again."
            )
            raise BadValue(message, self, code=self.format.code)
        digits = str(int(self.number)).lstrip("0")
        first = next(at for at, token in enumerate(layout) if token in _DIGITS)
        shown = []
        for at, token in reversed(list(enumerate(layout))):
            if token in _DIGITS:
                taken, digits = (digits, "") if at == first else (digits[-1:], digits[:-1])
                shown.append(taken or ("0" if token == "0" else ""))
            else:
                shown.append(_text(token))
        text = ShownNumber("".join(reversed(shown)).strip())
        text.stored = str(self)
        return text


@lru_cache(1024)
def special_format(code: str, currency: str) -> NumberFormat | None:
    """Return the format, or None if its numbers can be taken as they are stored."""
    tokens = _TOKEN.findall(code)
    if any(map(_DATE_PART.fullmatch, tokens)) and not any(t in _DIGITS for t in tokens):
        return None
    # Later sections are for negative numbers, zero and text, unless conditions choose among them.
    has_conditions = any(token[:2] in ("[<", "[>", "[=") for token in tokens)
    if ";" in tokens and not has_conditions:
        tokens = tokens[: tokens.index(";")]
    unit, layout = _unit(tokens, currency), _layout(tokens)
    return NumberFormat(code, unit, layout) if unit or layout != () else None


def _text(token: str) -> str:
    """Return the fixed text that one part of a format shows."""
    if currency := _CURRENCY.fullmatch(token):
        return currency[1]
    if token[0] in '"\\':
        return token[1:].removesuffix('"')
    is_placeholder = token in (*_DIGITS, ".", ",", ";", "@") or len(token) > 1
    return " " if token[0] == "_" else "" if is_placeholder else token


def _unit(tokens: list[str], currency: str) -> str:
    for token in tokens:
        if (found := _CURRENCY.fullmatch(token)) and found[2]:
            local = _local_currency(found[1], found[2])
            if local and local != currency:
                return local
    text = "".join(" " if token in (*_DIGITS, ";") else _text(token) for token in tokens)
    labels = _NOT_A_LABEL.sub(" ", text).split()
    return "" if all(is_symbol_of(currency, label) for label in labels) else " ".join(labels)


def _local_currency(symbol: str, region: str) -> str | None:
    """Return the currency that a symbol means in a region: `$` in 1009, or en-CA, is CAD."""
    with suppress(ValueError):
        region = windows_locale.get(int(region, 16) & 0xFFFF, "")
    with suppress(ValueError, UnknownLocaleError):
        locale = Locale.parse(region.replace("-", "_"))
        for currency in get_territory_currencies(locale.territory or ""):
            if get_currency_symbol(currency, locale) == symbol:
                return currency
    return None


def _layout(tokens: list[str]) -> tuple[str, ...] | None:
    """Return nothing for a format that is a way to write a quantity, such as #,##0.00."""
    tokens = ["0" if token.lower() == "general" else token for token in tokens]
    whole = tokens[: tokens.index(".")] if "." in tokens else tokens
    digits = [token for token in whole if token in _DIGITS]
    is_padded = "0" in digits[:-1]
    if {".", ",", ";", "%"}.intersection(tokens):
        return None if is_padded else ()
    has_text = any(_text(token).strip() for token in tokens)
    return tuple(tokens) if digits and (is_padded or has_text) else ()
