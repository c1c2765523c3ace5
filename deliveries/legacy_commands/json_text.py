"""JSON that is kept as the text that it was written in, and compared by what it says."""

import json
from decimal import Decimal
from typing import Any, NamedTuple

from deliveries.protocol.parsing import read_json
from deliveries.protocol.problems import ProblemError

_SPACE = " \t\r\n"


class Number(NamedTuple):
    """Exact, and never equal to true or false, as Python's own 1 and 0 are."""

    value: Decimal


def meaning(text: str) -> Any:
    """Text that is not JSON with one meaning means only its own bytes."""
    data = text.encode(errors="surrogateescape")
    try:
        read_json(data)
        return json.loads(text, parse_int=_number, parse_float=_number)
    except (ProblemError, ArithmeticError):
        return data


def are_equal(one: str, other: str) -> bool:
    """Spacing and the order of names do not count."""
    return bool(meaning(one) == meaning(other))


def member_text(source: str, name: str) -> str:
    """From a valid object that has this member: its content if a string, else its own spelling."""
    decoder, rest = json.JSONDecoder(), source
    while True:
        rest = rest.lstrip(_SPACE + "{,")
        found, end = decoder.raw_decode(rest)
        rest = rest[end:].lstrip(_SPACE + ":")
        value, end = decoder.raw_decode(rest)
        if found == name:
            return value if isinstance(value, str) else rest[:end]
        rest = rest[end:]


def _number(spelling: str) -> Number:
    return Number(Decimal(spelling))
