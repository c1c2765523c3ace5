"""The encodings that a CSV file may be in."""

import codecs
import re
from pathlib import Path

from charset_normalizer import from_bytes
from django.utils.translation import gettext
from django.utils.translation import gettext_lazy as _

from workbench.tables.problems import BadValue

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
_ALPHABETS = "àâçéèêëîïôœùûüÿ áéíñóúüªº áàâãçéêíóôõúüªº àçéèíïòóúü àéèìòù äöüßé åäöé åæøé".split()
_ASCII = re.compile(r"[\0-\x7f]")
_WORD = re.compile(r"[^\W\d_]{2,}")
_USUAL_SIGNS = re.compile(
    r"""
    \B[“„\u2018«](.{0,100}?)[”“\u2019»]\B  # Quotation marks, in a pair.
    | \B[¿¡] | [°®\u00b4] | (?<=l)·(?=l)
    | [\u2019\u2013\u2014\xa0](?=[A-ZÀ-Þ\d])  # Between words, or in a name such as O'Neil.
    | (?<=\b[dlO])\u2019 | \xa0(?=d[aeo]s?\b|v[ao]n\b|y\b)
    """,
    re.VERBOSE,
)
_POSSESSIVE = re.compile(r"\u2019s\b")
# How the letters of other code pages come out in cp1252, though no Western word is so spelled.
_MISSPELLED = re.compile(
    r"""
    [A-Za-z][^\0-\x7f\w] | [^\0-\x7f\w][A-Za-z]  # A sign in place of a letter: G¢mez.
    | [a-z][À-Þ] | [A-Z][à-ÿ][A-Z] | \b[à-ÿ][A-Z] | [A-Z]{2}[à-ÿ]  # The wrong case: JoÆo.
    | \b(?!île)[àåçêîò]\w | ^é\w+\ [A-Z]  # A small letter for a capital: çlvarez.
    | \wŸ | œ(?![ui]) | Ì\w  # Macintosh: MŸller, Raœl, JOÌO.
    | Ö([AEO]|\w{0,4}EZ\b) | äes\b | aá | eiá | (au|e|ro)á\b  # MS-DOS: GARCÖA, Simäes, Weiá.
    | ã(?![eos]|\b) | õ(?!e) | iæ\b  # Romanian, Hungarian and Croatian: Cãtãlin, Petroviæ.
    """,
    re.VERBOSE,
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
    words = _USUAL_SIGNS.sub(r" \1 ", text)
    if any(map(str.isdigit, text)):
        # Only in an address. In a name, that is how a Macintosh file's Luís and Solís come out.
        words = _POSSESSIVE.sub("", words)
    accents = (set(_ASCII.sub("", word).lower()) for word in _WORD.findall(words))
    is_western = all(any(map(each.issubset, _ALPHABETS)) for each in accents)
    if not is_western or _MISSPELLED.search(words):
        message = gettext(
            "“%(value)s” may have been read in the wrong encoding. Save the file as CSV UTF-8, "
            "or name its encoding, on the upload form or as --encoding: mac-roman for "
            "CSV (Macintosh), cp850 for CSV (MS-DOS), or cp1252 if this spelling is right."
        )
        raise BadValue(message, text)


def _sample(path: Path) -> bytes:
    """Return the first block that is not ASCII, cut between characters."""
    with path.open("rb") as file:
        while block := file.read(_SAMPLE_BYTES):
            if not block.isascii():
                sample = bytearray(block)
                # Two bytes at a time, to keep the units of UTF-16 whole.
                while sample[-1] > 0x7F and len(sample) < 2 * _SAMPLE_BYTES and file.peek(1):
                    sample += file.read(2)
                return bytes(sample)
    return b""
