"""Finds the encoding of a text file."""

import codecs
from pathlib import Path

from charset_normalizer import from_bytes
from django.utils.translation import gettext_lazy as _

from .columns import Conventions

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


def known_encoding(name: str) -> str:
    """Return Python's own name for an encoding, or raise ValueError."""
    try:
        "a".encode(name)  # Some codecs, such as base64, are not for text.
    except (LookupError, ValueError) as error:
        raise ValueError(_("%r is not a code page, such as cp1252.") % name) from error
    return codecs.lookup(name).name


def find_encoding(path: Path, conventions: Conventions) -> str:
    """Return the file's Unicode encoding if it has one, and otherwise the code page to expect."""
    # With nothing sampled for plausibility, valid UTF-8 wins however odd the names in it.
    match = from_bytes(
        _sample(path),
        cp_isolation=["utf_8", "utf_16"],
        steps=1,
        chunk_size=0,
        preemptive_behaviour=False,
    ).best()
    return match.encoding if match else conventions.encoding or conventions.legacy_encoding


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
