"""Knows whether the database is answering, without waiting for it.

A request cannot find this out for itself. The pool makes it wait for a connection that will not
come, and a database that is frozen or cut off never refuses: it only stays silent.
"""

import asyncio
import logging
from collections.abc import Callable

import psycopg

from workbench.authority.hints import connect

PING_SECONDS = 0.5
# Pings are counted, not seconds, so that a stall of this process is not blamed on the database.
MOST_MISSED = 6

logger = logging.getLogger(__name__)


class DatabaseMonitor:
    def __init__(self) -> None:
        self.is_down = False
        self.missed = 0
        self.on_outage: set[Callable[[], None]] = set()

    async def run(self) -> None:
        await asyncio.gather(self._ping(), self._count_missed())

    async def _ping(self) -> None:
        while True:
            connection = None
            try:
                async with await connect() as connection:
                    while True:
                        await connection.execute("")
                        self._mark_up()
                        # Nothing is listened for. Unlike a sleep, this ends on a disconnect.
                        await anext(connection.notifies(timeout=PING_SECONDS), None)
            except psycopg.OperationalError as error:
                if (
                    connection is None
                ):  # One broken connection proves nothing, but a refused one does.
                    self._mark_down(str(error).partition("\n")[0])
                if self.is_down:
                    await asyncio.sleep(PING_SECONDS)

    async def _count_missed(self) -> None:
        while True:
            await asyncio.sleep(PING_SECONDS)
            self.missed += 1
            if self.missed > MOST_MISSED:
                self._mark_down("it has gone silent")

    def _mark_up(self) -> None:
        if self.is_down:
            logger.warning("The database is answering again.")
        self.is_down, self.missed = False, 0

    def _mark_down(self, why: str) -> None:
        if not self.is_down:
            logger.warning("The database is not answering: %s", why)
            self.is_down = True
            for callback in list(self.on_outage):
                callback()


monitor = DatabaseMonitor()
