"""The base class of a worker's loops."""

import asyncio
import logging
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, suppress
from typing import ParamSpec, TypeVar

from django.db import InterfaceError, OperationalError, connection

from workbench.authority.refusals import TryLater

POLL_SECONDS = 1
# However many hints arrive, a loop with nothing to do polls only this often.
MIN_POLL_SECONDS = 0.2

P = ParamSpec("P")
T = TypeVar("T")

logger = logging.getLogger(__name__)


class WorkerLoop:
    """A loop that can be woken and stopped, and that has a thread for database work."""

    def __init__(self) -> None:
        self.wakeup = asyncio.Event()
        self.stopping = False
        # Each loop has its own, so that one loop's wait for a lock holds up no other.
        self.thread = ThreadPoolExecutor(1)

    def stop(self) -> None:
        self.stopping = True
        self.wakeup.set()

    @property
    def is_done(self) -> bool:
        return self.stopping

    async def run_once(self) -> float:
        """Do what can be done now, and return how many seconds to wait unless woken."""
        raise NotImplementedError

    async def run(self) -> None:
        while not self.is_done:
            self.wakeup.clear()
            try:
                timeout = await self.run_once()
            except Exception as error:
                if isinstance(error, OperationalError | InterfaceError):
                    logger.warning("The worker cannot reach the database: %s", error)
                elif not isinstance(error, TryLater):
                    logger.exception("The worker failed, and will look again.")
                await asyncio.sleep(POLL_SECONDS)
                continue
            with suppress(TimeoutError):
                async with asyncio.timeout(0 if self.is_done else timeout):
                    await self.wakeup.wait()
        self.thread.shutdown()

    async def in_thread(self, work: Callable[P, T], *args: P.args, **kwargs: P.kwargs) -> T:
        """Run blocking database work on this loop's thread."""

        def call() -> T:
            # Closing returns the connection to the pool, which all loops share and which checks it.
            with closing(connection):
                return work(*args, **kwargs)

        return await asyncio.get_running_loop().run_in_executor(self.thread, call)


def now() -> float:
    """Return the event loop's clock, in which deadlines are given."""
    return asyncio.get_running_loop().time()
