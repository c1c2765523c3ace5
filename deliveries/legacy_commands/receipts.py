"""Interpret a receipt from a legacy system, whose format is unknown, and compare its JSON by value.

Only a word that is known to mean "paid" proves a payment. The other lists of words here never prove
anything: they can only send a receipt to a person to read.
"""

import json
import re
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from decimal import Decimal
from functools import cached_property
from typing import Any, NamedTuple

from deliveries.protocol.problems import ProblemError
from deliveries.protocol.schemas import read_json

PROTOCOL_PAID_WORDS = ("bound", "committed")
_STATUS_NAMES = ("state", "status", "outcome", "result")
# The fields that say how things stand, at any depth, in a word or in a sentence.
_STATUS_LIKE_NAME = re.compile(
    r"\b(state|status|outcome|result|message|msg|detail|reason|warning|remark|comment)(s|es)?\b"
)
# This says that the request was understood, which neither proves nor denies a payment.
_NEUTRAL = re.compile(r"|ok|true|success(ful)?|succeeded|complete|completed|20[01]")
_FAILURE = re.compile(
    r"\b(err|errors?|exceptions?|faults?|fail\w*|return(ed)?|reject\w*|declin\w*|den(ied|ial)"
    r"|refus\w*|cancel\w*|void(ed)?|revers\w*|refund\w*|recall\w*|bounced?|chargeback|abort\w*"
    r"|insufficient|invalid|expired|released|noncommit|un(paid|bound|successful)|not)\b"
)
_UNFINISHED = re.compile(
    r"\b(live|pending|held|queued|processing|scheduled|test|dry run|sandbox|simulated)\b"
)
_SUCCESS_NAME = re.compile(r"(.*:)?(is )?(ok|success|successful|succeeded|paid|disbursed|settled)")
# Names and ids can hold any word at all.
_FREE_TEXT_NAME = re.compile(r"\b(payee|name|reference|id|key|organization)\b")
_SPACE = " \t\r\n"
_NO = ("false", "no", "n", "0")
_AMOUNT = re.compile(r"[0-9]{1,12}(\.[0-9]{1,2}0*)?")


class Number(NamedTuple):
    """An exact JSON number. Unlike Python's 1 and 0, it never equals true or false."""

    value: Decimal


@dataclass(frozen=True)
class LegacyReceipt:
    text: str
    status: int | None = None  # None for a receipt that a person pasted in.

    @cached_property
    def facts(self) -> dict[str, Any]:
        """Return the fields at its top level, by their names in lower-case words."""
        value = parse_exactly(self.text)
        return {_words(k): v for k, v in value.items()} if isinstance(value, dict) else {}

    def field(self, name: str) -> str:
        """Return the text of a top-level field, or "" if there is none."""
        return _text(self.facts.get(name)).strip()

    @property
    def amount(self) -> Decimal | None:
        return _amount(self.field("amount"))

    def is_in(self, currency: str) -> bool:
        """Return whether it names this currency, or none."""
        return self.field("currency").upper() in ("", currency)

    def shows_payment(self, paid_words: Collection[str]) -> bool:
        """Return whether it says that the payment was made, and nothing to the contrary."""
        paid = _all_paid_words(paid_words)
        is_stated = self.facts.get("paid") is True or any(
            _words(self.field(name)) in paid for name in _STATUS_NAMES
        )
        is_unclear = any(
            _STATUS_LIKE_NAME.search(name) and value not in paid and not _NEUTRAL.fullmatch(value)
            for name, value in self._fields
        )
        is_doubtful = is_unclear or self.reports_failure or self._reports(_UNFINISHED)
        return self.is_accepted and is_stated and self._has_one_amount and not is_doubtful

    def may_show_payment(self, paid_words: Collection[str]) -> bool:
        """Return whether someone who read it might take it to mean that the payment was made."""
        paid = _all_paid_words(paid_words)
        mentions_payment = any(
            value.rpartition("already ")[2] in paid or (name, value) == ("paid", "true")
            for name, value in self._fields
        )
        is_negative = self.reports_failure or self._reports(_UNFINISHED) or self.amount == 0
        return mentions_payment or (self.is_accepted and not is_negative)

    @property
    def is_accepted(self) -> bool:
        """Return whether its HTTP status is a success. 202 says only that a request arrived."""
        return self.status is None or (200 <= self.status < 300 and self.status != 202)

    @property
    def reports_failure(self) -> bool:
        is_denied = any(_SUCCESS_NAME.fullmatch(k) and v in _NO for k, v in self._fields)
        return is_denied or self._reports(_FAILURE)

    def _reports(self, words: re.Pattern[str]) -> bool:
        """Return whether one of these words is a value, or names a field that is set."""
        return any(
            (words.search(name) and value not in ("", "none", *_NO))
            or (words.search(value) and not _FREE_TEXT_NAME.search(name.rpartition(":")[2]))
            for name, value in self._fields
        )

    @property
    def _has_one_amount(self) -> bool:
        """Return whether the amount, if it gives one, is above zero and is the same throughout."""
        names = ("amount", "paid amount", "amount paid")
        amounts = {_amount(self.field(name)) for name in names if name in self.facts}
        return len(amounts) <= 1 and all(amounts)

    @cached_property
    def _fields(self) -> list[tuple[str, str]]:
        """Return each value at any depth with its field's name, both as lower-case words."""
        value = parse_exactly(self.text)
        return list(_flatten("", self.text if isinstance(value, bytes) else value))


def can_mean_paid(word: str) -> bool:
    words = _words(word)
    return bool(words) and not (_FAILURE.search(words) or _UNFINISHED.search(words))


def _flatten(name: str, value: Any) -> Iterator[tuple[str, str]]:
    if isinstance(value, dict):
        # Whatever is set inside a field such as "error" or "status" is an error or a status too.
        outer = f"{name}:" if _FAILURE.search(name) or name.endswith(("state", "status")) else ""
        for inner, each in value.items():
            yield from _flatten(outer + _words(inner), each)
    elif isinstance(value, list):
        for each in value:
            yield from _flatten(name, each)
    else:
        yield name, _words(_text(value))


def _all_paid_words(paid_words: Collection[str]) -> set[str]:
    return {_words(word) for word in (*PROTOCOL_PAID_WORDS, *paid_words)}


def _words(text: str) -> str:
    """Return "paymentStatus" or "PAYMENT_STATUS" as "payment status"."""
    return " ".join(re.findall(r"[^\W_]+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", text))).lower()


def _text(value: Any) -> str:
    if isinstance(value, Number):
        return format(value.value, "f" if abs(value.value.adjusted()) < 20 else "e")
    return str(value) if isinstance(value, str | bool) else ""


def _amount(text: str) -> Decimal | None:
    return Decimal(text) if _AMOUNT.fullmatch(text) else None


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
