"""The workbench stores its own words in English, for every reader. They are translated back here.

Only a whole text of a known form is changed, so what people typed stays as they typed it.
"""

import re
import time
from datetime import date
from functools import cache, lru_cache, partial

from babel.dates import format_date
from django.conf import settings
from django.utils.translation import get_language, gettext, to_locale

FIELD = re.compile(r"%(?:\((\w+)\))?([sd])")
DAY = re.compile(r"[A-Z][a-z]{2} \d{1,2}, \d{4}")


def in_readers_language(stored: str, forms: tuple[str, ...]) -> str:
    language = get_language()
    return stored if language == settings.LANGUAGE_CODE else _translated(stored, forms, language)


@lru_cache(maxsize=4096)
def _translated(stored: str, forms: tuple[str, ...], language: str) -> str:
    for form, pattern in _patterns(forms):
        if found := pattern.fullmatch(stored):
            values = found.groupdict()
            return DAY.sub(partial(_day, language=language), _fill(gettext(form), values))
    # The workbench's own sentences that hold no value are in the catalog just as they are stored.
    return gettext(stored) if stored.endswith(".") else stored


def _day(found: re.Match[str], language: str) -> str:
    try:
        day = date(*time.strptime(found[0], "%b %d, %Y")[:3])
    except ValueError:
        return found[0]
    return format_date(day, locale=to_locale(language))


def _fill(form: str, values: dict[str, str]) -> str:
    return FIELD.sub(lambda field: values[field[1] or "only"], form)


@cache
def _patterns(forms: tuple[str, ...]) -> list[tuple[str, re.Pattern[str]]]:
    shapes = {"number": r"\d+"}

    def pattern(form: str) -> str:
        parts = FIELD.split(form)
        built = re.escape(parts[0])
        for name, letter, words in zip(parts[1::3], parts[2::3], parts[3::3], strict=True):
            shape = r"\d+" if letter == "d" else shapes.get(name, ".+")
            group = name or "only"
            built += f"(?P={group})" if f"<{group}>" in built else f"(?P<{group}>{shape})"
            built += re.escape(words)
        return built

    return [(form, re.compile(pattern(form))) for form in forms]
