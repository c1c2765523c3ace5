"""Helpers for JSON that is stored as the text that it was written in, and compared by value."""

import json
from decimal import Decimal
from typing import Any, NamedTuple

from deliveries.protocol.parsing import read_json
from deliveries.protocol.problems import ProblemError

_SPACE = " \t\r\n"


class Number(NamedTuple):
    """An exact JSON number. Unlike Python's 1 and 0, it never equals true or false."""

    value: Decimal


def parse_exactly(text: str) -> Any:
    """Return the JSON value with exact numbers, or the text's bytes if it is not strict JSON."""
    data = text.encode(errors="surrogateescape")
    try:
        read_json(data)
        return json.loads(text, parse_int=_number, parse_float=_number)
    except (ProblemError, ArithmeticError):
        return data


def are_equal(one: str, other: str) -> bool:
    """Return whether two texts have one value. Spacing and the order of names do not count."""
    return bool(parse_exactly(one) == parse_exactly(other))


def member_text(source: str, name: str) -> str:
    """Return a member of a valid JSON object: its content if a string, or else its source text."""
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
