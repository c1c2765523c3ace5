"""Read timestamps safely. Someone with access to a table can store one that Python cannot hold."""

from datetime import UTC, datetime
from typing import Any

from psycopg.abc import Buffer
from psycopg.adapt import Loader

# A year inside the calendar's ends, which leaves room for a change of time zone.
FIRST, LAST = datetime(2, 1, 1, tzinfo=UTC), datetime(9998, 1, 1, tzinfo=UTC)


def from_text(text: str) -> datetime:
    """Parse a timestamp, clamped to `FIRST` and `LAST` so that its row can still be shown."""
    try:
        at = datetime.fromisoformat(text)
    except ValueError:
        return FIRST if text.startswith("-") or text.endswith("BC") else LAST
    return FIRST if at < FIRST else LAST if at > LAST else at


class InstantLoader(Loader):
    timezone = UTC  # Django replaces a loader that does not name its connection's zone.

    def load(self, data: Buffer) -> datetime:
        return from_text(str(data, "ascii"))


def install(connection: Any, **signal: Any) -> None:
    """Make a new connection read its timestamps with `from_text`."""
    connection.connection.adapters.register_loader("timestamptz", InstantLoader)
