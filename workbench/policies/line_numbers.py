"""Find the line of a policy's text on which each fault is.

`tomllib` keeps no positions, and tomlkit is too slow for a text that anyone may have typed. So this
splits the text into statements, and has `tomllib` read each one.
"""

import re
from collections.abc import Iterator
from typing import NamedTuple

from django.utils.text import Truncator
from django.utils.translation import gettext as _

from workbench.authority.policy import InvalidPolicy, Keys, PolicyFault, leaf_keys, read_toml

# Strings and comments are matched only to step over the brackets and line ends in them.
TOKEN = re.compile(
    r"""
    "{3}(?:\\.|[^\\])*?"{3,5} | '{3}.*?'{3,5} | "(?:\\.|[^"\\\n])*+"? | '[^'\n]*+'? | \#[^\n]*
    | (?P<opens>[\[{]) | (?P<closes>[\]}]) | (?P<ends>\n)
    """,
    re.VERBOSE | re.DOTALL,
)


class Statement(NamedTuple):
    """A table's header, or a key with its value."""

    settings: list[Keys]  # A header sets its own table.
    lines: range  # They count from 0.


def with_line_numbers(faults: list[PolicyFault], text: str) -> list[str]:
    """Return a message for each fault that quotes its line, in the order of the text."""
    lines = text.split("\n")
    statements = list(_statements(text)) if faults else []
    messages = []
    for number, fault in sorted((_line_of(each, statements, lines), each) for each in faults):
        quoted = Truncator(lines[number - 1].strip()).chars(60) if number else ""
        words = {"number": number, "line": quoted, "fault": fault}
        messages.append(
            _("Line %(number)d, “%(line)s”: %(fault)s") % words if number else str(fault)
        )
    return messages


def _line_of(fault: PolicyFault, statements: list[Statement], lines: list[str]) -> int:
    """Return the fault's line, from 1. A missing setting is placed at its table, or else at 0."""
    if not fault.keys:
        if named := re.search(r"at line (\d+)", fault.why):
            return min(int(named[1]), len(lines))
        # The text ran out, so the fault is in the first statement that could not be read.
        unread = range(statements[-1].lines.stop if statements else 0, len(lines))
        return next((n + 1 for n in unread if lines[n].strip()[:1] not in ("", "#")), len(lines))
    # In a notice of many lines, a fault that names a placeholder is on that placeholder's line.
    placeholder = re.search(r"\{[^{}]*\}", fault.why)
    for depth in range(len(fault.keys), 0, -1):
        for settings, span in statements:
            if any(keys[:depth] == fault.keys[:depth] for keys in settings):
                naming = (n for n in span if placeholder and placeholder[0] in lines[n])
                return next(naming, span[0]) + 1
    return 0


def _statements(text: str) -> Iterator[Statement]:
    """Yield the statements, as far as the text is valid TOML."""
    lines = text.split("\n")
    table: Keys = ()
    start = 0
    for end in _statement_ends(text + "\n"):
        is_header = lines[start].lstrip().startswith("[")
        try:
            values = read_toml("\n".join(lines[start:end]) + "\n")
            settings = list(leaf_keys(values, () if is_header else table))
        except (InvalidPolicy, RecursionError):
            return
        if values:
            table = settings[0] if is_header else table
            yield Statement(settings, range(start, end))
        start = end


def _statement_ends(text: str) -> Iterator[int]:
    """Yield the numbers of the lines that end outside every string and bracket."""
    number = depth = 0
    for token in TOKEN.finditer(text):
        number += token[0].count("\n")
        depth += (token.lastgroup == "opens") - (token.lastgroup == "closes")
        if token.lastgroup == "ends" and not depth:
            yield number
