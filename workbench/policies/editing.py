"""Adding a setting to a TOML text, or taking one out, and leaving the other lines as they are."""

import json
import re
import tomllib
from collections.abc import Iterable

from workbench.authority.policy import Document, Keys, leaf_keys, set_at, value_at
from workbench.policies.line_numbers import Statement, statements


def add(text: str, keys: Keys, source: str) -> str:
    """With the setting that `source` has at these keys, and with its comments if they fit."""
    wanted = tomllib.loads(text)
    set_at(wanted, keys, value_at(tomllib.loads(source), keys))
    copied = _copy(text, keys, source)
    return copied if _read(copied) == wanted else _write_out(text, keys, wanted)


def replace(text: str, keys: Keys, source: str) -> str:
    """Give a setting the value that `source` has. It keeps its place, since order can matter."""
    lines, wanted = text.split("\n"), tomllib.loads(text)
    set_at(wanted, keys, value_at(tomllib.loads(source), keys))
    (ours,) = (each for each in statements(text) if keys in each.leaves)
    (theirs,) = (each for each in statements(source) if keys in each.leaves)
    is_inline = lines[ours.start].partition("=")[2].lstrip().startswith("{")
    if ours.table == theirs.table and not is_inline:
        lines[ours.start : ours.end] = source.split("\n")[theirs.start : theirs.end]
    else:
        lines[ours.start : ours.end] = _dotted(ours.leaves, ours.table, wanted)
    return "\n".join(lines)


def remove(text: str, keys: Keys) -> str:
    lines, document = text.split("\n"), tomllib.loads(text)
    for each in reversed([each for each in statements(text) if each.touches(keys)]):
        others = [leaf for leaf in each.leaves if leaf[: len(keys)] != keys]
        lines[each.start if others else each.comment : each.end] = _dotted(
            others, each.table, document
        )
    return "\n".join(lines)


def _copy(text: str, keys: Keys, source: str) -> str:
    """The source's own lines, at the end of the table that they belong in."""
    lines, theirs = text.split("\n"), source.split("\n")
    part = [each for each in statements(source) if each.touches(keys)]
    copied = [
        line for each in part for line in [""] * each.is_header + theirs[each.comment : each.end]
    ]
    outline = list(statements(text))
    if part[0].is_header:
        beside = [each for each in outline if each.touches(keys[:-1])]
    else:
        beside = [each for each in outline if each.table == part[0].table]
    at = (beside or outline)[-1].end
    return "\n".join([*lines[:at], *copied, *lines[at:]])


def _write_out(text: str, keys: Keys, wanted: Document) -> str:
    """As dotted keys in the nearest table above it, which suits any layout."""
    lines = text.split("\n")
    above = [each for each in statements(text) if keys[: len(each.table)] == each.table]
    table = max((each.table for each in above), key=len, default=())
    own = [each for each in above if each.table == table]
    new = _dotted(leaf_keys(value_at(wanted, keys), keys), table, wanted)
    at = own[-1].end if own else 0
    lines[at:at] = new
    for each in own:
        written = lines[each.start : each.end]
        if not each.is_header and _read("\n".join([*written, *new])) is None:
            lines[each.start : each.end] = _opened(each, written, keys, wanted)
            break
    return "\n".join(lines)


def _opened(inline: Statement, written: list[str], keys: Keys, wanted: Document) -> list[str]:
    """An inline table takes no more keys, so it is spelled out, below itself as a comment."""
    kept = [leaf for leaf in inline.leaves if keys[: len(leaf)] != leaf]
    return [*(f"# {line}" for line in written), *_dotted(kept, inline.table, wanted)]


def _dotted(settings: Iterable[Keys], table: Keys, document: Document) -> list[str]:
    return [
        f"{'.'.join(map(_key, keys[len(table) :]))} = {_value(value_at(document, keys))}"
        for keys in settings
    ]


def _key(key: str) -> str:
    return key if re.fullmatch(r"[A-Za-z0-9_-]+", key) else _value(key)


def _value(value: object) -> str:
    """A policy's values are spelled the same in JSON, but for one character."""
    return json.dumps(value, ensure_ascii=False).replace("\x7f", r"\u007f")


def _read(text: str) -> Document | None:
    try:
        return tomllib.loads(text)
    except tomllib.TOMLDecodeError:
        return None
