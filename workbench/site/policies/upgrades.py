"""Bringing a stored text up to this build, and leaving the agency's own lines as they are."""

import tomllib
from contextlib import suppress

import tomlkit

from workbench.authority import policy
from workbench.authority.models import PolicyVersion
from workbench.authority.policy import Keys
from workbench.site.policies.outline import statements


def additions(version: PolicyVersion) -> list[Keys]:
    """The build's parts that this version lacks, but for those that an earlier one had.

    A part that was there once was taken out on purpose, and stays out.
    """
    document = tomllib.loads(version.text)
    lacking = list(policy.absent(document, tomllib.loads(policy.default_text_for(document))))
    earlier = PolicyVersion.objects.filter(pk__lt=version.pk).order_by("pk")
    for text in earlier.values_list("text", flat=True).iterator(chunk_size=10):
        if not any(map(policy.is_optional, lacking)):
            break
        had = tomllib.loads(text)
        lacking = [k for k in lacking if not policy.is_optional(k) or policy.find(had, k) is None]
    return [k for k in lacking if not any(k[:depth] in lacking for depth in range(1, len(k)))]


def extended(version: PolicyVersion, parts: list[Keys], *, source: str = "") -> str:
    """Its text with these parts, as `source` has them. That is the default text unless given."""
    text = version.text
    source = source or policy.default_text_for(tomllib.loads(text))
    offered = tomllib.loads(source)
    for keys in parts:
        if (value := policy.find(offered, keys)) is not None:
            text = _with(text, keys, value, source)
    return text


def editable(version: PolicyVersion, in_force: PolicyVersion) -> str:
    """Its text as a proposal to this build. What it never knew of stays as it is in force."""
    text = extended(version, additions(version), source=in_force.text)
    document = tomllib.loads(text)
    if retired := list(policy.retired(document, tomllib.loads(policy.default_text_for(document)))):
        styled = tomlkit.parse(text)
        for keys in retired:
            del policy.find(styled, keys[:-1])[keys[-1]]
        return styled.as_string()
    return text


def _with(text: str, keys: Keys, value: object, source: str) -> str:
    wanted = tomllib.loads(text)
    policy.put(wanted, keys, value)
    spliced = _splice(text, keys, source)
    with suppress(tomllib.TOMLDecodeError):
        if tomllib.loads(spliced) == wanted:
            return spliced
    # The agency laid this table out in its own way, so the part goes in without its comments.
    styled = tomlkit.parse(text)
    policy.put(styled, keys, _inline(value))
    return styled.as_string()


def _inline(value: object) -> object:
    """Any table can hold an inline one, however it is laid out."""
    if not isinstance(value, dict):
        return value
    table = tomlkit.inline_table()
    table.update({key: _inline(inner) for key, inner in value.items()})
    return table


def _splice(text: str, keys: Keys, source: str) -> str:
    """Copy the part's lines and their comments to the end of the table that they belong in."""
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
