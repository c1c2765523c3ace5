"""Which processes are still running.

Each holds an advisory lock, which it keeps while it is frozen and loses when it ends.
"""

import asyncio
from collections.abc import Awaitable, Callable
from contextlib import suppress
from typing import Any

import psycopg
from django.db import connection

from workbench.authority import hints

LOCK_SPACE = 0x57425344
RETRY_SECONDS = 1
HEARTBEAT_SECONDS = 5

Link = psycopg.AsyncConnection[Any]


async def hold_lock(process: int, beat: Callable[[Link], Awaitable[None]]) -> None:
    """Hold the process's lock until canceled, and call `beat` at intervals while it is held.

    The lock is taken again after each loss of the database.
    """
    while True:
        with suppress(psycopg.OperationalError):  # The listener for hints says so in the log.
            async with await hints.connect() as link:
                await link.execute(f"SELECT pg_advisory_lock_shared({LOCK_SPACE}, %s)", [process])
                while True:
                    await beat(link)
                    # Nothing is listened for: unlike a sleep, this ends if the connection breaks.
                    await anext(link.notifies(timeout=HEARTBEAT_SECONDS), None)
        await asyncio.sleep(RETRY_SECONDS)


def running_ids() -> set[int]:
    """Return the ids of the processes that hold their lock."""
    with connection.cursor() as cursor:
        cursor.execute(
            "SELECT objid::bigint FROM pg_locks"
            f" WHERE locktype = 'advisory' AND classid = {LOCK_SPACE}"
            " AND database = (SELECT oid FROM pg_database WHERE datname = current_database())"
        )
        return {process for (process,) in cursor.fetchall()}
