"""Reads an amount of money, from a cell or a form."""

import math
import re
from collections.abc import Iterator
from contextlib import suppress
from decimal import Decimal
from functools import cache

from babel import Locale, UnknownLocaleError
from babel.core import get_global
from babel.numbers import get_currency_precision, get_currency_symbol, get_group_symbol
from django.utils.translation import gettext as _

from workbench.tables.problems import BadValue
from workbench.tables.text import plain

MARKS = (".", ",")

# What CLDR lacks: the usual word, and the backslash that their code pages draw as the sign.
_OTHER_SYMBOLS = {"KRW": ("원", "\\"), "JPY": ("円", "\\")}
_TOO_LARGE = 10**15
_DASHES = str.maketrans("\u2212\u2013\u2019", "--'")
# A point after a letter belongs to the symbol: kr.500 is not half a krone.
_AMOUNT = re.compile(r"(\D*?)((?:(?<!\w)[.,])?\d(?:[\d.,' ]*\d)?)(\D*)")
_SIGN = re.compile(r"[-+()]")
_EXPONENT = re.compile(r"[-+]?\d+(?:[.,]\d+)?E[+-]?\d{1,3}", re.IGNORECASE)


def _number_pattern(mark: str, separator: str) -> re.Pattern[str]:
    thousands = rf"[1-9]\d{{0,2}}(?P<gap>[{separator}' ])\d{{3}}(?:(?P=gap)\d{{3}})*"
    lakhs = rf"[1-9]\d?(?:[{separator}]\d\d)+[{separator}]\d{{3}}"
    return re.compile(rf"(?P<whole>\d*|{thousands}|{lakhs})(?:[{mark}](?P<fraction>\d+))?")


_NUMBERS = {".": _number_pattern(".", ","), ",": _number_pattern(",", ".")}


def parse_money(text: str, currency: str) -> Decimal:
    """Return one amount read on its own, or raise ValueError with a message for the user."""
    amounts = set(money_readings(currency, text).values())
    if len(amounts) > 1:
        raise ambiguous_amount(currency, text)
    return exact_amount(currency, amounts.pop(), text)


def money_readings(currency: str, cell: object) -> dict[str, Decimal]:
    """Return the cell's amount under each decimal mark that can read it, or raise `BadValue`."""
    if isinstance(cell, int | float) and not isinstance(cell, bool) and math.isfinite(cell):
        # Binary noise lies beyond the 15th digit or, after a subtraction, far below a cent.
        return dict.fromkeys(MARKS, Decimal(f"{round(cell, 8):.15g}"))

    text = plain(str(cell)).translate(_DASHES)
    if _EXPONENT.fullmatch(text):
        amount = Decimal(text.replace(",", "."))
        # 6.13E+02 may have been rounded from 612.50, but 6.1250E+02 spells out every cent.
        if int(amount.as_tuple().exponent) > -get_currency_precision(currency):
            message = _(
                "“%(value)s” is in scientific notation, which drops digits. Write it in full."
            )
            raise BadValue(message, cell)
        return dict.fromkeys(MARKS, amount)
    match = _AMOUNT.fullmatch(text)
    if not match:
        raise _not_an_amount(cell)
    before, digits, after = match.groups()
    signs = (_SIGN.findall(before), _SIGN.findall(after))
    negative = signs in ((["-"], []), ([], ["-"]), (["("], [")"]))
    if not negative and signs not in (([], []), (["+"], [])):
        raise _not_an_amount(cell)
    for label in (before, after):
        symbol = _SIGN.sub("", label).strip()
        if symbol and not is_symbol_of(currency, symbol):
            message = _("“%(value)s” is not an amount in %(currency)s. Give the number alone.")
            raise BadValue(message, cell, currency=currency)

    readings = {}
    for mark, pattern in _NUMBERS.items():
        if number := pattern.fullmatch(digits):
            whole = re.sub(r"\D", "", number["whole"])
            readings[mark] = Decimal(f"{'-' if negative else ''}0{whole}.{number['fraction'] or 0}")
    if not readings:
        raise _not_an_amount(cell)
    if len(set(readings.values())) > 1:
        separator = _thousands_separator(currency)
        if separator in readings and separator in digits:
            del readings[separator]
    return readings


def is_symbol_of(currency: str, symbol: str) -> bool:
    return _fold(symbol) in _symbols(currency)


def exact_amount(currency: str, amount: Decimal, cell: object) -> Decimal:
    if amount.copy_abs() >= _TOO_LARGE:
        message = _("“%(value)s” is too large to be an amount, which has at most 15 digits.")
        raise BadValue(message, cell)
    places = get_currency_precision(currency)
    exact = amount.quantize(Decimal(1).scaleb(-places))
    if exact != amount:
        message = _("“%(value)s” has more decimal places than %(currency)s, which has %(places)s.")
        raise BadValue(message, cell, currency=currency, places=places)
    return exact if exact else exact.copy_abs()


def ambiguous_amount(currency: str, cell: object) -> BadValue:
    small, large = sorted(money_readings(currency, cell).values(), key=abs)
    if get_currency_precision(currency) < 3:
        message = _(
            "“%(value)s” could mean %(large)s or %(small)s. Write it without a thousands separator."
        )
    else:
        message = _("“%(value)s” could mean two amounts. Write either %(large)s or %(small)s0.")
    return BadValue(message, cell, small=small, large=int(large))


@cache
def _thousands_separator(currency: str) -> str | None:
    """Return the mark that can only separate thousands in an amount such as 1,040.

    That is the one used where the currency is issued, unless the currency has three places.
    """
    locales = list(_home_locales(currency))
    issuers = [locale for locale in locales if locale.territory == currency[:2]] or locales
    separators = {get_group_symbol(locale) for locale in issuers}
    is_sure = get_currency_precision(currency) < 3 and len(separators) == 1
    return separators.pop() if is_sure else None


def _home_locales(currency: str) -> Iterator[Locale]:
    for territory in get_global("all_currencies").get(currency, ()):
        with suppress(UnknownLocaleError, ValueError):
            yield Locale.parse(f"und_{territory}")


@cache
def _symbols(currency: str) -> frozenset[str]:
    """Return the currency's symbols, abroad and at home: CA$ and $ are both Canadian dollars."""
    locales = [Locale("en"), Locale("en", "001"), *_home_locales(currency)]
    symbols = {currency, *(get_currency_symbol(currency, locale) for locale in locales)}
    return frozenset(map(_fold, symbols.union(_OTHER_SYMBOLS.get(currency, ()))))


def _fold(symbol: str) -> str:
    return plain(symbol).casefold()


def _not_an_amount(cell: object) -> BadValue:
    return BadValue(_("“%(value)s” is not an amount. Write it like 1040.50."), cell)
