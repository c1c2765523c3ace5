"""Read the agreement and the month out of a legacy system's reference."""

import re
from datetime import date
from typing import NamedTuple

from dateutil.parser import parserinfo

from workbench.tables.identifiers import clean_identifier

_YEAR = r"(?P<year>(?:19|2[0-9])[0-9]{2})"
_NUMBER = r"(?P<month>0?[1-9]|1[0-2])"
_NAMES = "|".join(name for names in parserinfo.MONTHS for name in names)
_NAME = rf"(?P<month>{_NAMES})\.?"
# A month follows a slash. After any other mark, it could be part of the agreement's own reference.
_MONTHS = [
    rf"{_YEAR}[-/._]{_NUMBER}(?:[-/.][0-3][0-9])?",
    rf"{_YEAR}(?P<month>0[1-9]|1[0-2])",
    rf"{_YEAR}년 ?{_NUMBER}월",
    rf"{_YEAR}[-/ ]?{_NAME}",
    rf"{_NAME}[-/, ]*{_YEAR}",
    rf"{_NUMBER}[-/.]{_YEAR}",
    _NAME,
]
_PATTERNS = [re.compile(rf"(?P<agreement>.+?) ?/ ?{month}", re.IGNORECASE) for month in _MONTHS]
_SEPARATORS = re.compile(r"[-/\\:;,|#_. ()\[\]]")
_MAX_REFERENCE_LENGTH = 60
_MAX_WORDS = 20


class ReferenceParts(NamedTuple):
    """What a reference says. It may give a month with no year, or no month at all."""

    agreement: str
    year: int | None = None
    month: int | None = None

    @property
    def first_day(self) -> date | None:
        return date(self.year, self.month, 1) if self.year and self.month else None

    def agrees_with(self, month: date) -> bool:
        return self.year in (None, month.year) and self.month in (None, month.month)


def split(reference: str) -> ReferenceParts:
    """Return the parts of a reference such as A-1001/2026-12 or A-1001/December."""
    text = clean_identifier(reference)
    for pattern in _PATTERNS:
        if found := pattern.fullmatch(text):
            year, month = found.groupdict().get("year"), found["month"]
            number = parserinfo().month(month) or int(month)
            return ReferenceParts(found["agreement"], int(year) if year else None, number)
    return ReferenceParts(text)


def fragments(reference: str) -> set[str]:
    """Return the stretches of a reference that could be an agreement's: up to four whole words."""
    text = clean_identifier(reference)
    marks = [-1, *(mark.start() for mark in _SEPARATORS.finditer(text)), len(text)][:_MAX_WORDS]
    stretches = (
        text[start + 1 : end] for at, start in enumerate(marks) for end in marks[at + 1 : at + 5]
    )
    # A short number alone is more likely part of a date.
    return {
        each
        for each in stretches
        if 0 < len(each) <= _MAX_REFERENCE_LENGTH and not re.fullmatch("[0-9]{1,2}", each)
    }
