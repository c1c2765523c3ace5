"""Removes the invisible characters that come with text pasted from an email or a document."""

import re
import unicodedata

from workbench.tables.text import PADDING

# Joiners and marks of direction are not among these, since some scripts need them within a name.
_UNSEEN = str.maketrans("\xa0\u2007\u202f", "   ", "\xad\u200b\u2060\ufeff")
CONTROL = re.compile("[\x00-\x1f\x7f-\x9f\u2028\u2029\u202d\u202e]")


def tidy(line: str) -> str:
    """Return a line in normal form, so that two lines that look the same are equal."""
    return unicodedata.normalize("NFC", line.translate(_UNSEEN)).strip(PADDING)
