"""Whether the database is answering, known without waiting for it.

A request cannot find this out for itself. The pool makes it wait for a connection that will not
come, and a database that is frozen or cut off never refuses: it only stays silent.
"""

import asyncio
import logging
from collections.abc import Callable

import psycopg

from workbench.authority.hints import connect

BEAT_SECONDS = 0.5
# Beats are counted, not seconds, so that a stall of this process is not blamed on the database.
MOST_MISSED = 6

logger = logging.getLogger(__name__)


class DatabaseMonitor:
    def __init__(self) -> None:
        self.is_lost = False
        self.missed = 0
        self.on_loss: set[Callable[[], None]] = set()

    async def run(self) -> None:
        await asyncio.gather(self._beat(), self._count())

    async def _beat(self) -> None:
        while True:
            link = None
            try:
                async with await connect() as link:
                    while True:
                        await link.execute("")
                        self._found()
                        # Nothing is listened for: unlike a sleep, this ends if the link breaks.
                        await anext(link.notifies(timeout=BEAT_SECONDS), None)
            except psycopg.OperationalError as error:
                if link is None:  # One broken link proves nothing, but a refused one does.
                    self._lose(str(error).partition("\n")[0])
                if self.is_lost:
                    await asyncio.sleep(BEAT_SECONDS)

    async def _count(self) -> None:
        while True:
            await asyncio.sleep(BEAT_SECONDS)
            self.missed += 1
            if self.missed > MOST_MISSED:
                self._lose("it has gone silent")

    def _found(self) -> None:
        if self.is_lost:
            logger.warning("The database is answering again.")
        self.is_lost, self.missed = False, 0

    def _lose(self, why: str) -> None:
        if not self.is_lost:
            logger.warning("The database is not answering: %s", why)
            self.is_lost = True
            for tell in list(self.on_loss):
                tell()


monitor = DatabaseMonitor()
