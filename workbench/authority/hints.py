"""Tells open pages and workers that something changed, through PostgreSQL's NOTIFY.

A hint carries no data and may be lost, so pages and workers also poll.
"""

import asyncio
import json
import logging
from collections.abc import AsyncIterator, Collection
from queue import SimpleQueue
from typing import Any, ClassVar, NamedTuple

import psycopg
from channels.db import database_sync_to_async
from django.db import Error as DatabaseError
from django.db import connection

from workbench.authority.models import Place
from workbench.database import prepared

CHANNEL = "workbench_hints"
RETRY_SECONDS = 1
BURST_SECONDS = 0.05

logger = logging.getLogger(__name__)


class Hint(NamedTuple):
    """Says that a record of this type changed, and where, which decides who is told."""

    topic: str
    office: int | None = None
    restricted_case: int | None = None
    person: int | None = None  # Whose access may have changed.

    @classmethod
    def about(cls, subject_type: str, subject_id: int, place: Place) -> "Hint":
        return cls(
            topic=subject_type,
            office=place.office_id,
            restricted_case=place.case.pk if place.case and place.case.restricted else None,
            person=subject_id if subject_type == "person" else None,
        )


class Outbox:
    """Takes hints from a busy process's threads, and sends each burst as one statement."""

    current: ClassVar["Outbox | None"] = None

    def __init__(self) -> None:
        self.loop = asyncio.get_running_loop()
        self.waiting: SimpleQueue[Hint] = SimpleQueue()
        self.changed = asyncio.Event()

    def put(self, hints: Collection[Hint]) -> None:
        for hint in hints:
            self.waiting.put(hint)
        if not self.changed.is_set():
            self.loop.call_soon_threadsafe(self.changed.set)

    async def run(self) -> None:
        Outbox.current = self
        try:
            while True:
                await self.changed.wait()
                self.changed.clear()
                hints = {self.waiting.get() for _ in range(self.waiting.qsize())}
                await database_sync_to_async(_notify, thread_sensitive=False)(hints)
                await asyncio.sleep(BURST_SECONDS)
        finally:
            Outbox.current = None


def send(hints: Collection[Hint]) -> None:
    """Send hints. Call it after the commit: NOTIFY in a transaction makes commits take turns."""
    if hints and (outbox := Outbox.current):
        outbox.put(hints)
    else:
        _notify(hints)


def _notify(hints: Collection[Hint]) -> None:
    if not hints:
        return
    try:
        payloads = [json.dumps(hint) for hint in hints]
        prepared.run(
            f"SELECT pg_notify('{CHANNEL}', hint) FROM unnest(%s::text[]) hint", [payloads]
        )
    except DatabaseError as error:
        logger.warning("A change was committed, but open pages were not told: %s", error)


async def connect() -> psycopg.AsyncConnection[Any]:
    """Open a connection outside the pool, for a LISTEN or a lock that must last."""
    parameters = connection.get_connection_params()
    del parameters["cursor_factory"], parameters["context"]
    return await psycopg.AsyncConnection.connect(autocommit=True, **parameters)


async def listen() -> AsyncIterator[Hint | None]:
    """Yield each hint as it comes, and None whenever some may have been missed."""
    was_lost = False
    while True:
        try:
            async with await connect() as listener:
                await listener.execute(f"LISTEN {CHANNEL}")
                if was_lost:
                    await asyncio.to_thread(_replace_dead_connections)
                    was_lost = False
                yield None
                async for notification in listener.notifies():
                    yield Hint(*json.loads(notification.payload))
        except psycopg.OperationalError as error:
            if not was_lost:
                logger.warning("Not listening for changes: %s", str(error).partition("\n")[0])
            was_lost = True
            await asyncio.sleep(RETRY_SECONDS)


def _replace_dead_connections() -> None:
    # Left to itself the pool finds them one at a time, and sleeps for longer after each.
    connection.pool.check()  # type: ignore[attr-defined]
