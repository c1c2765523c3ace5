"""Combine two people's edits of one policy text, line by line."""

from difflib import SequenceMatcher
from typing import NamedTuple


class Merged(NamedTuple):
    text: str
    dropped: list[str]  # Their lines that were left out, because both changed that place.


class Edit(NamedTuple):
    """The lines that take the place of the original's lines from `start` up to `end`."""

    start: int
    end: int
    lines: list[str]

    def clashes_with(self, other: "Edit") -> bool:
        return self.start < other.end and other.start < self.end


def merge_lines(original: str, *, mine: str, theirs: str) -> Merged:
    """Return the original with both sets of edits. Where they clash, `mine` wins."""
    lines = original.split("\n")
    own, taken, dropped = _edits(lines, mine), [], []
    for edit in _edits(lines, theirs):
        if edit in own:
            continue
        if any(map(edit.clashes_with, own)):
            dropped += edit.lines or [f"- {line}" for line in lines[edit.start : edit.end]]
        else:
            taken.append(edit)
    for start, end, new in sorted([*own, *taken], reverse=True):
        lines[start:end] = new
    return Merged("\n".join(lines), dropped)


def _edits(old: list[str], text: str) -> list[Edit]:
    new, edits = text.split("\n"), []
    for kind, start, end, first, last in SequenceMatcher(None, old, new).get_opcodes():
        if kind == "replace" and end - start == last - first:
            # Taken one at a time, changes to neighboring settings do not clash.
            pairs = enumerate(zip(old[start:end], new[first:last], strict=True), start)
            edits += [Edit(at, at + 1, [now]) for at, (was, now) in pairs if was != now]
        elif kind != "equal":
            edits.append(Edit(start, end, new[first:last]))
    return edits
