"""Where each setting is in a TOML text. `tomllib` keeps no positions, so it reads by statement."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from django.utils.text import Truncator
from django.utils.translation import gettext as _

from workbench.authority import policy
from workbench.authority.policy import Keys, PolicyFault
from workbench.authority.policy import leaf_keys as leaves

# Strings and comments are matched only to step over the brackets and line ends in them.
TOKEN = re.compile(
    r"""
    "{3}(?:\\.|[^\\])*?"{3,5} | '{3}.*?'{3,5} | "(?:\\.|[^"\\\n])*+"? | '[^'\n]*+'? | \#[^\n]*
    | (?P<opens>[\[{]) | (?P<closes>[\]}]) | (?P<ends>\n)
    """,
    re.VERBOSE | re.DOTALL,
)


class Statement(NamedTuple):
    """A table's header, or a key with its value. Lines count from 0."""

    table: Keys
    leaves: list[Keys]  # What it sets. A header sets its own table.
    is_header: bool
    comment: int  # Where the comment directly above it starts.
    start: int
    end: int

    def touches(self, keys: Keys) -> bool:
        return any(leaf[: len(keys)] == keys for leaf in self.leaves)


def statements(text: str) -> Iterator[Statement]:
    """As far as the text is valid TOML."""
    lines = text.split("\n")
    table: Keys = ()
    comment = start = 0
    for end in _ends(text + "\n"):
        is_header = lines[start].lstrip().startswith("[")
        try:
            read = policy.read_toml("\n".join(lines[start:end]) + "\n")
            found = list(leaves(read, () if is_header else table))
        except (policy.InvalidPolicy, RecursionError):
            return
        if read:
            table = found[0] if is_header else table
            yield Statement(table, found, is_header, comment, start, end)
        start = end
        if read or not lines[end - 1].strip():
            comment = end


def _ends(text: str) -> Iterator[int]:
    """The numbers of the lines that end outside every string and bracket."""
    number = depth = 0
    for token in TOKEN.finditer(text):
        number += token[0].count("\n")
        depth += (token.lastgroup == "opens") - (token.lastgroup == "closes")
        if token.lastgroup == "ends" and not depth:
            yield number


def located(faults: list[PolicyFault], text: str) -> list[str]:
    """Each fault with its line, in the order of the text."""
    lines = text.split("\n")
    outline = list(statements(text)) if any(fault.keys for fault in faults) else []
    told = []
    for number, fault in sorted((_line_of(each, outline, lines), each) for each in faults):
        quoted = Truncator(lines[number - 1].strip()).chars(60) if number else ""
        words = {"number": number, "line": quoted, "fault": fault}
        told.append(_("Line %(number)d, “%(line)s”: %(fault)s") % words if number else str(fault))
    return told


def _line_of(fault: PolicyFault, outline: list[Statement], lines: list[str]) -> int:
    """From 1. What is missing is placed at the table that should have it, or at 0."""
    if not fault.keys:
        named = re.search(r"at line (\d+)", fault.why)
        return min(int(named[1]), len(lines)) if named else _unclosed(lines)
    for depth in range(len(fault.keys), 0, -1):
        for each in outline:
            if each.touches(fault.keys[:depth]):
                return _within(each, fault, lines) + 1
    return 0


def _within(statement: Statement, fault: PolicyFault, lines: list[str]) -> int:
    """In a long text, the line of the placeholder that the fault names."""
    named = re.search(r"\{[^{}]*\}", fault.why)
    span = range(statement.start, statement.end)
    return next((n for n in span if named and named[0] in lines[n]), statement.start)


def _unclosed(lines: list[str]) -> int:
    """The text ran out, so the fault is in the first statement that never ended."""
    ended = max((each.end for each in statements("\n".join(lines))), default=0)
    rest = (n for n in range(ended, len(lines)) if lines[n].strip()[:1] not in ("", "#"))
    return next(rest, len(lines) - 1) + 1
