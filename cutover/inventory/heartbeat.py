"""A web or worker process lists itself in the inventory with a regular heartbeat."""

import asyncio
import logging
import os
import secrets
import socket
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

import psycopg
from django.utils import timezone

from cutover.inventory import builds
from cutover.inventory.models import ProcessRole
from deliveries import liveness

UPSERT_PROCESS = """
    INSERT INTO inventory_process (id, role, host, pid, build, protections, started_at, beat_at)
    VALUES (%s, %s, %s, %s, %s, %s, %s, now())
    ON CONFLICT (id) DO UPDATE SET beat_at = now()
"""
DELETE_OLD_PROCESSES = "DELETE FROM inventory_process WHERE beat_at < now() - interval '1 day'"
CANCEL_SECONDS = 2

logger = logging.getLogger(__name__)


class Heartbeat:
    def __init__(self, role: ProcessRole) -> None:
        self.id = secrets.randbelow(2**31 - 1) + 1
        where = socket.gethostname(), os.getpid()
        what = builds.current(), builds.Protection.values
        self.columns = [self.id, role.value, *where, *what, timezone.now()]
        self.has_tried = asyncio.Event()
        self.is_failing = False

    async def beat(self, connection: liveness.Link) -> None:
        """Record a heartbeat. A refusal is only logged, because the ledger relies on the lock."""
        try:
            if not self.has_tried.is_set():
                await connection.execute(DELETE_OLD_PROCESSES)
            await connection.execute(UPSERT_PROCESS, self.columns)
            self.is_failing = False
        except psycopg.DatabaseError as error:
            if connection.closed:
                raise
            if not self.is_failing:
                logger.warning("This process's heartbeat was refused: %s", error)
            self.is_failing = True
        self.has_tried.set()


@asynccontextmanager
async def listed_as(role: ProcessRole) -> AsyncIterator[int]:
    """List this process and yield its id. The body waits for that, so none works unseen."""
    heartbeat = Heartbeat(role)
    task = asyncio.create_task(liveness.hold_lock(heartbeat.id, heartbeat.beat))
    try:
        await heartbeat.has_tried.wait()
        yield heartbeat.id
    finally:
        # Repeat it, because a connection that breaks just then can swallow a cancellation.
        while task.cancel():
            await asyncio.wait([task], timeout=CANCEL_SECONDS)
