"""The encodings that a CSV file may be in."""

import codecs
import re
from pathlib import Path

from charset_normalizer import from_bytes
from django.utils.translation import gettext
from django.utils.translation import gettext_lazy as _

from .problems import BadValue

# The code pages that spreadsheets save CSV in, by the names that Python gives them.
ENCODINGS = {
    "cp1252": _("Western European (Windows)"),
    "mac-roman": _("Western European (Macintosh)"),
    "cp850": _("Western European (MS-DOS)"),
    "cp437": _("United States (MS-DOS)"),
    "cp1250": _("Central European (Windows)"),
    "cp1257": _("Baltic (Windows)"),
    "cp1254": _("Turkish (Windows)"),
    "cp1251": _("Cyrillic (Windows)"),
    "cp949": _("Korean (Windows)"),
    "cp932": _("Japanese (Windows)"),
}
_SAMPLE_BYTES = 1 << 20

# The accented letters of French, Spanish, Portuguese, Catalan, Italian, German and Scandinavian.
_ALPHABETS = "àâçéèêëîïôùûü áéíñóúüªº áàâãçéêíóôõú àçéèíïòóúü àéèìòù äöüßé åäöé åæøé".split()
_ASCII = re.compile(r"[\0-\x7f]")
_WORD = re.compile(r"[^\W\d_]{2,}")
_SIGN = r"[^\0-\x7f\w]"
# A sign or a capital where a small letter belongs: inside a word, at its end or at its start.
_STRAY = re.compile(
    rf"(?<=[A-Za-z])(?!(?<=O)\u2019|\u2019s\b){_SIGN}[a-z]|[a-z][À-Þ]"
    rf"|[A-Za-z](?![\u2019”»…®™°\xa0\u2013—]){_SIGN}"
    rf"|(?![\u2018\u2019“«¿¡\xa0]){_SIGN}[a-z]"
    # These are how the Romanian, Hungarian and Croatian letters of cp1250 come out.
    r"|ã(?![eos]|\b)|õ(?!e)|iæ\b"
)


def known_encoding(name: str) -> str:
    """Return Python's own name for an encoding, or raise ValueError."""
    try:
        "a".encode(name)  # Some codecs, such as base64, are not for text.
    except (LookupError, ValueError) as error:
        raise ValueError(gettext("%r is not a code page, such as cp1252.") % name) from error
    return codecs.lookup(name).name


def unicode_encoding(path: Path) -> str | None:
    """Return the file's encoding if that is UTF-8 or UTF-16. Nothing can tell a code page."""
    # With nothing sampled for plausibility, valid UTF-8 wins however odd the names in it.
    match = from_bytes(
        _sample(path),
        cp_isolation=["utf_8", "utf_16"],
        steps=1,
        chunk_size=0,
        preemptive_behaviour=False,
    ).best()
    return match.encoding if match else None


def check_western(text: str) -> None:
    """Refuse text that was taken for cp1252, unless it is spelled as Western European text is.

    Any bytes can be read as cp1252, so being readable is no sign that it was the right choice.
    """
    accents = (set(_ASCII.sub("", word).lower()) for word in _WORD.findall(text))
    if _STRAY.search(text) or not all(any(map(each.issubset, _ALPHABETS)) for each in accents):
        message = gettext(
            "“%(value)s” may have been read in the wrong encoding. Save the file as CSV UTF-8, "
            "or name its encoding, on the upload form or as --encoding: mac-roman for "
            "CSV (Macintosh), cp850 for CSV (MS-DOS), or cp1252 if this spelling is right."
        )
        raise BadValue(message, text)


def _sample(path: Path) -> bytes:
    """The first block that is not ASCII, ending between characters."""
    with path.open("rb") as file:
        while block := file.read(_SAMPLE_BYTES):
            if not block.isascii():
                sample = bytearray(block)
                # Two bytes at a time, to keep the units of UTF-16 whole.
                while sample[-1] > 0x7F and len(sample) < 2 * _SAMPLE_BYTES and file.peek(1):
                    sample += file.read(2)
                return bytes(sample)
    return b""
