"""Sets of entry ids, as sorted runs. A million ids in a row take two numbers."""

from collections.abc import Iterable, Sequence

Span = Sequence[int]  # Its first id and its last.


def without(whole: Iterable[Span], taken: Sequence[Span]) -> list[Span]:
    """Return the spans of `whole` that are left when those in `taken` are removed."""
    left: list[Span] = []
    for first, last in whole:
        for start, end in taken:
            if start <= last and end >= first:
                if start > first:
                    left.append([first, start - 1])
                first = end + 1
        if first <= last:
            left.append([first, last])
    return left


def holds(spans: Iterable[Span], pk: int) -> bool:
    return any(first <= pk <= last for first, last in spans)
