"""Keeps a spreadsheet from running text in a CSV file as a formula."""

import re

# Text that already starts with apostrophes gains one too, so that removing one is always right.
FORMULA = re.compile(r"[\s']*[=+\-@\uff1d\uff0b\uff0d\uff20]")
# How reports keep a spreadsheet from dropping leading zeros.
_QUOTED_TEXT = re.compile(r'="([^"]*)"')


def neutralize(text: str) -> str:
    """Return the text with a leading apostrophe if a spreadsheet would run it."""
    return "'" + text if FORMULA.match(text) else text


def restore(text: str) -> str:
    """Return the text without the apostrophe or ="..." that protected it."""
    if text.startswith("=") and (quoted := _QUOTED_TEXT.fullmatch(text)):
        return quoted[1]
    return text[1:] if text.startswith("'") and FORMULA.match(text) else text
