"""Standing notes on the notices whose kind carries them. `messages.notes` chooses the note."""

from collections.abc import Iterator, Sequence
from datetime import date

from deliveries.codes import NOTE_SEPARATOR, Obstacle
from deliveries.kinds import group_by_hook
from deliveries.ledger.models import Delivery


def apply(rows: Sequence[Delivery], day: date) -> None:
    """Give each unsaved row the note that is in force, in place of any other."""
    for row, body in _current_bodies(rows, day):
        row.body = body


def outdated(rows: Sequence[Delivery], day: date) -> dict[int, str]:
    """Return an obstacle for the id of each row that carries a note that is not in force."""
    bodies = _current_bodies([row for row in rows if NOTE_SEPARATOR in row.body], day)
    return {row.pk: Obstacle.OUTDATED for row, body in bodies if body != row.body}


def _current_bodies(rows: Sequence[Delivery], day: date) -> Iterator[tuple[Delivery, str]]:
    with_text = [row for row in rows if row.body]
    for add_notes, group in group_by_hook(with_text, lambda kind: kind.add_notes).items():
        yield from zip(group, add_notes(group, day), strict=True)
