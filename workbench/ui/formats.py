"""Formats values for people. Each function also takes the text that the journal stores."""

from collections.abc import Callable, Mapping
from datetime import date, datetime, time
from decimal import Decimal
from functools import lru_cache
from typing import Any
from zoneinfo import ZoneInfo

from babel import dates, numbers
from django.db.models import Choices
from django.utils.translation import get_language, gettext, to_locale

from workbench.authority.policy import Policy
from workbench.lazy import StrOrPromise

Format = Callable[[Any, Policy], StrOrPromise]


def text(value: object, policy: Policy) -> str:
    return str(value)


def day(value: date | str, policy: Policy, language: str | None = None) -> str:
    return _day(value, language or get_language())


def month(value: date | str, policy: Policy) -> str:
    return _skeleton("yMMMM", value, get_language())


def day_of_year(value: date) -> str:
    return _skeleton("MMMd", value, get_language())


def instant(value: datetime | str, policy: Policy) -> str:
    moment = datetime.fromisoformat(value) if isinstance(value, str) else value
    local = moment.astimezone(policy.agency.time_zone)
    shown = day(local.date(), policy)
    clock = _clock(local.hour, local.minute, get_language())
    return f"{shown}{'' if shown.endswith('.') else ','} {clock}"  # Korean ends in a period.


def zone_name(policy: Policy) -> str:
    return _zone_name(policy.agency.time_zone, get_language())


def money(value: Decimal | str, policy: Policy, language: str | None = None) -> str:
    return _money(value, policy.agency.currency, language or get_language())


def plain_money(value: Decimal, policy: Policy) -> Decimal:
    """Return an amount with its currency's decimal places, for an exported file."""
    return round(value, numbers.get_currency_precision(policy.agency.currency))


def number(value: int, policy: Policy) -> str:
    return numbers.format_decimal(value, locale=to_locale(get_language()))


def yes_no(value: bool, policy: Policy) -> str:
    return gettext("Yes") if value else gettext("No")


def choice(choices: type[Choices] | Mapping[str, StrOrPromise]) -> Format:
    labels = choices if isinstance(choices, Mapping) else dict(choices.choices)
    return lambda value, policy: labels.get(value, value)


def _date(value: date | str) -> date:
    return date.fromisoformat(value) if isinstance(value, str) else value


@lru_cache(maxsize=8192)
def _day(value: date | str, language: str) -> str:
    return dates.format_date(_date(value), locale=to_locale(language))


@lru_cache(maxsize=4096)
def _clock(hour: int, minute: int, language: str) -> str:
    shown = dates.format_time(time(hour, minute), "short", locale=to_locale(language))
    return shown.replace("\N{NARROW NO-BREAK SPACE}", " ")  # Terminals and emails show it too.


@lru_cache
def _zone_name(zone: ZoneInfo, language: str) -> str:
    if "/" not in zone.key.removeprefix("Etc/"):  # It names no place, as with UTC.
        return zone.key
    return dates.get_timezone_name(zone, locale=to_locale(language))


@lru_cache(maxsize=1024)
def _skeleton(skeleton: str, value: date | str, language: str) -> str:
    return dates.format_skeleton(skeleton, _date(value), locale=to_locale(language))


@lru_cache(maxsize=8192)
def _money(value: Decimal | str, currency: str, language: str) -> str:
    return numbers.format_currency(Decimal(value), currency, locale=to_locale(language))
