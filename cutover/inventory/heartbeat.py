"""How a web or worker process enters itself in the inventory."""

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

BEAT = """
    INSERT INTO inventory_process (id, role, host, pid, build, protections, started_at, beat_at)
    VALUES (%s, %s, %s, %s, %s, %s, %s, now())
    ON CONFLICT (id) DO UPDATE SET beat_at = now()
"""
FORGET = "DELETE FROM inventory_process WHERE beat_at < now() - interval '1 day'"
CANCEL_SECONDS = 2

logger = logging.getLogger(__name__)


class Heart:
    def __init__(self, role: ProcessRole) -> None:
        self.id = secrets.randbelow(2**31 - 1) + 1
        where = socket.gethostname(), os.getpid()
        what = builds.current(), builds.Protection.values
        self.facts = [self.id, role.value, *where, *what, timezone.now()]
        self.has_tried = asyncio.Event()
        self.is_failing = False

    async def beat(self, link: liveness.Link) -> None:
        """A beat that is refused must not cost the lock, which the ledger relies on."""
        try:
            if not self.has_tried.is_set():
                await link.execute(FORGET)
            await link.execute(BEAT, self.facts)
            self.is_failing = False
        except psycopg.DatabaseError as error:
            if link.closed:
                raise
            if not self.is_failing:
                logger.warning("This process's heartbeat was refused: %s", error)
            self.is_failing = True
        self.has_tried.set()


@asynccontextmanager
async def beating(role: ProcessRole) -> AsyncIterator[int]:
    """Gives the process's id. The body starts only once it is listed, so none works unseen."""
    heart = Heart(role)
    holding = asyncio.create_task(liveness.hold_lock(heart.id, heart.beat))
    try:
        await heart.has_tried.wait()
        yield heart.id
    finally:
        # Again if need be, since a connection that breaks just then can swallow a cancellation.
        while holding.cancel():
            await asyncio.wait([holding], timeout=CANCEL_SECONDS)
