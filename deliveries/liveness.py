"""Which processes still exist. Each holds a lock, which outlives a freeze but not its process."""

import asyncio
from collections.abc import Awaitable, Callable
from contextlib import suppress
from typing import Any

import psycopg
from django.db import connection

from workbench.authority import hints

SPACE = 0x57425344
RETRY_SECONDS = 1
HEARTBEAT_SECONDS = 5

Link = psycopg.AsyncConnection[Any]


async def hold_lock(process: int, beat: Callable[[Link], Awaitable[None]]) -> None:
    """Until cancelled, and again after each loss of the database. It beats while it holds."""
    while True:
        with suppress(psycopg.OperationalError):  # The listener for hints says so in the log.
            async with await hints.connect() as link:
                await link.execute(f"SELECT pg_advisory_lock_shared({SPACE}, %s)", [process])
                while True:
                    await beat(link)
                    # Nothing is listened for: unlike a sleep, this ends if the connection breaks.
                    await anext(link.notifies(timeout=HEARTBEAT_SECONDS), None)
        await asyncio.sleep(RETRY_SECONDS)


def running_ids() -> set[int]:
    with connection.cursor() as cursor:
        cursor.execute(
            f"SELECT objid::bigint FROM pg_locks WHERE locktype = 'advisory' AND classid = {SPACE}"
            " AND database = (SELECT oid FROM pg_database WHERE datname = current_database())"
        )
        return {process for (process,) in cursor.fetchall()}
