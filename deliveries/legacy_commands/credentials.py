"""Recognize credentials, so that none is stored."""

import re

from deliveries.protocol.wire import KEY_HEADER

_SECRET_HEADER_NAME = re.compile(
    r"auth|token|secret|cookie|passw|credential|signature|session|jwt|key", re.I
)
_SECRET_IN_TEXT = re.compile(
    r"""
    \b(bearer|basic)\ (?=[a-z]*+[0-9=+/._~-]|[a-z]{24})[a-z0-9=+/._~-]{16,}
    | authorization\\?"?\s*:\s*\\?"?(bearer|basic|token|digest)\ \S
    | \beyJ[\w-]{8,}+\.[\w-]{8,}+\.
    | PRIVATE\ KEY-----
    | "(password|(set-)?cookie|(x-)?api[_-]?key|client_?secret|(access|refresh)_?token)\\?"
        \s*:\s*\\?"[^"\\]
    """,
    re.IGNORECASE | re.VERBOSE,
)


def in_text(text: str) -> bool:
    return bool(_SECRET_IN_TEXT.search(text))


def in_header(name: str, value: str) -> bool:
    is_suspect = _SECRET_HEADER_NAME.search(name) and not name.lower().endswith(KEY_HEADER.lower())
    return bool(is_suspect) or in_text(value)
