"""The workbench stores its own words in English, for every reader. They are translated back here.

Only a whole text of a known form is changed, so what people typed stays as they typed it.
"""

import re
import time
from collections.abc import Iterable
from datetime import date
from functools import cache, lru_cache, partial

from babel.dates import format_date
from django.conf import settings
from django.utils.translation import get_language, gettext, gettext_noop, override, to_locale

from workbench.lazy import StrOrPromise

# Each app adds its own, in its `wording` module: the words that can stand for a `kind` below.
KINDS: list[Iterable[StrOrPromise]] = []
NAMES = (
    "%(kind)s",
    "%(reference)s: %(kind)s",
    gettext_noop("%(kind)s of %(reference)s"),
    gettext_noop("Batch %d"),
    gettext_noop("Letter batch %d"),
    gettext_noop("Older command %(number)s"),
    gettext_noop("Pending command %(number)s"),
    gettext_noop("Policy version %(version)s"),
    gettext_noop("Release %(number)s"),
    gettext_noop("Restore %(number)s"),
    gettext_noop("Seal %d"),
    gettext_noop("Sweep %(number)s"),
    gettext_noop("Webhook endpoint %s"),
)
SENTENCES = (
    gettext_noop("Restored to %s. What happened since then is being reconciled."),
    gettext_noop("%(batch)s: confirmed as posted by %(name)s on %(day)s."),
    gettext_noop("%(batch)s: left out of the post by %(name)s."),
)
FIELD = re.compile(r"%(?:\((\w+)\))?([sd])")
DAY = re.compile(r"[A-Z][a-z]{2} \d{1,2}, \d{4}")


def renamed(stored: str) -> str:
    """A record's name."""
    return in_readers_language(stored, NAMES)


def retold(stored: str) -> str:
    """A reason or a receipt, which is nearly always somebody's own words."""
    return in_readers_language(stored, SENTENCES)


def in_readers_language(stored: str, forms: tuple[str, ...]) -> str:
    language = get_language()
    return stored if language == settings.LANGUAGE_CODE else _translated(stored, forms, language)


@lru_cache(maxsize=4096)
def _translated(stored: str, forms: tuple[str, ...], language: str) -> str:
    for form, pattern in _patterns(forms):
        if found := pattern.fullmatch(stored):
            values = found.groupdict()
            if "kind" in values:
                values["kind"] = gettext(values["kind"])
            if "batch" in values:
                values["batch"] = renamed(values["batch"])
            filled = _fill(gettext(form), values)
            return filled if forms is NAMES else DAY.sub(partial(_day, language=language), filled)
    # The workbench's own sentences that hold no value are in the catalog just as they are stored.
    return gettext(stored) if forms is not NAMES and stored.endswith(".") else stored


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
    with override(settings.LANGUAGE_CODE):
        kinds = "|".join(re.escape(str(kind)) for each in KINDS for kind in each)
    shapes = {"kind": kinds, "number": r"\d+", "version": r"\d+", "batch": r"Letter batch \d+"}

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
