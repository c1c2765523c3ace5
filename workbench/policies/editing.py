"""Change settings in a policy's text, and keep its other lines, its comments and its order.

tomlkit takes seconds over some texts of a few kilobytes, so pass only a valid policy.
"""

from collections.abc import Iterator, Sequence
from typing import Any

import tomlkit
from tomlkit import TOMLDocument
from tomlkit.items import Comment, InlineTable, Item, Key, Null, Table, Whitespace

from workbench.authority.policy import Keys, value_at

# A table's keys and values in the order of the text. A comment or a blank line has no key.
Body = list[tuple[Key | None, Item]]


def set_value(text: str, keys: Keys, value: object) -> str:
    """Return the text with this value at these keys. An existing setting keeps its place."""
    document = _parse(text)
    if isinstance(value, str) and "\n" in value and "\r" not in value:
        value = tomlkit.string(value, multiline=True)
    _set(document, keys, _inline(value))
    return document.as_string()


def copy_settings(text: str, settings: Sequence[Keys], *, source: str) -> str:
    """Return the text with these settings as `source` has them, a new one with its comments."""
    if not settings:
        return text
    document, offered = _parse(text, across_blank_lines=True), _parse(source)
    for keys in settings:
        item = tomlkit.item(value_at(offered, keys))
        keeps_layout = _has_header(document, keys[:-1]) and _has_header(offered, keys[:-1])
        _set(document, keys, item if keeps_layout else _inline(item))
    return document.as_string()


def remove_settings(text: str, settings: Sequence[Keys]) -> str:
    """Return the text without these settings, or the comments directly above them."""
    if not settings:
        return text
    document = _parse(text)
    for keys in settings:
        del value_at(document, keys[:-1])[keys[-1]]
    return document.as_string()


def _set(document: TOMLDocument, keys: Keys, item: Item) -> None:
    table, indent = value_at(document, keys[:-1]), item.trivia.indent
    if table is None:
        parent = {keys[-1]: item}
        has_header = _has_header(document, keys[:-1])
        _set(document, keys[:-1], tomlkit.item(parent) if has_header else _inline(parent))
        return
    is_new = keys[-1] not in table
    table[keys[-1]] = item
    if is_new and isinstance(table, Table) and not isinstance(item, Table):
        item.trivia.indent = indent  # tomlkit takes a space in the header's comment for an indent.


def _inline(value: Any) -> Item:
    """Return the value in a form that is valid in any table: with no header and no comments."""
    if not isinstance(value, dict):
        item: Item = tomlkit.item(value)
        item.trivia.indent = item.trivia.comment_ws = item.trivia.comment = ""
        item.trivia.trail = "\n"
        return item
    table = tomlkit.inline_table()
    table.update({key: _inline(each) for key, each in value.items()})
    return table


def _has_header(document: TOMLDocument, table: Keys) -> bool:
    """Return whether neither the table nor one around it is inline or made of dotted keys."""
    return not any(
        keys == table[: len(keys)] and (isinstance(item, InlineTable) or key.is_dotted())
        for keys, body, index in _walk(document.body)
        for key, item in [body[index]]
        if key
    )


def _parse(text: str, *, across_blank_lines: bool = False) -> TOMLDocument:
    """Parse the text, and make the comments above a key or a header part of its item.

    tomlkit keeps them apart, so it would neither copy nor remove them with the item, and would
    put a table's new key between the next header and that header's comment.
    """
    document = tomlkit.parse(text)
    comments: list[tuple[Body, int]] = []
    for _keys, body, index in _walk(document.body):
        item = body[index][1]
        is_blank = isinstance(item, Whitespace)
        if isinstance(item, Comment) or (is_blank and comments and across_blank_lines):
            comments.append((body, index))
        elif is_blank:
            comments.clear()
        elif not (isinstance(item, Table) and item.is_super_table()):
            while comments:
                above, at = comments.pop()
                item.trivia.indent = above[at][1].as_string() + item.trivia.indent
                above[at] = (None, Null())
    return document


def _walk(body: Body, table: Keys = ()) -> Iterator[tuple[Keys, Body, int]]:
    for index, (key, item) in enumerate(body):
        keys = (*table, key.key) if key else table
        yield keys, body, index
        if isinstance(item, Table):
            yield from _walk(item.value.body, keys)
