"""A sender's connections. They are made ready in the background, before anything is claimed."""

import asyncio
import logging
from collections.abc import Callable, Coroutine
from typing import Any

from deliveries.sending.loop import now
from deliveries.transports.contract import Connection, Transport, Unreachable

# Servers close idle connections, and a message written just then has an unknown outcome.
IDLE_SECONDS = 1
FIRST_RETRY_SECONDS, MAX_RETRY_SECONDS = 1, 30

logger = logging.getLogger(__name__)


class ConnectionPool:
    def __init__(self, transport: Transport, on_change: Callable[[], None]) -> None:
        self.transport = transport
        self.on_change = on_change
        self.ready: dict[Connection, float] = {}  # The value is when it became ready.
        self.in_use = self.opening = 0
        self.tasks: set[asyncio.Task[None]] = set()
        self.problem = ""
        self.retry_seconds = 0
        self.retry_at = 0.0

    def open_up_to(self, count: int) -> None:
        """Open connections until this many are free.

        The first is opened alone, so that a wrong password is tried only once.
        """
        if now() < self.retry_at:
            return
        if not self.ready and not self.in_use:
            count = min(count, 1)
        for _ in range(count - len(self.ready) - self.opening):
            self.opening += 1
            self.spawn(self._open())

    def drop_stale(self, idle_seconds: float = IDLE_SECONDS) -> None:
        oldest = now() - idle_seconds
        for connection, since in list(self.ready.items()):
            if since <= oldest or not connection.is_ready:
                del self.ready[connection]
                self.spawn(connection.close())
                if not self.ready and not self.in_use:
                    self.retry_seconds, self.retry_at = 0, 0

    def take(self) -> Connection:
        connection = next(iter(self.ready))
        del self.ready[connection]
        self.in_use += 1
        return connection

    async def give_back(self, connection: Connection, *, is_reusable: bool) -> None:
        try:
            await (self._make_ready(connection) if is_reusable else connection.close())
        finally:
            self.in_use -= 1

    async def close(self) -> None:
        while self.tasks or self.ready:
            self.drop_stale(0)
            await asyncio.wait(self.tasks)

    def spawn(self, work: Coroutine[Any, Any, None]) -> asyncio.Task[None]:
        task = asyncio.create_task(work)
        self.tasks.add(task)
        task.add_done_callback(self._task_done)
        return task

    def _task_done(self, task: asyncio.Task[None]) -> None:
        self.tasks.discard(task)
        self.on_change()

    async def _open(self) -> None:
        try:
            problem = await self._make_ready(self.transport.connection())
        except Exception as error:
            problem = f"The transport failed with {type(error).__name__}."
        self.opening -= 1
        if not problem:
            self.problem = ""
        elif now() >= self.retry_at:
            self._back_off(problem)

    async def _make_ready(self, connection: Connection) -> str:
        try:
            await connection.get_ready()
        except Unreachable as error:
            await connection.close()
            return str(error)
        self.ready[connection] = now()
        return ""

    def _back_off(self, problem: str) -> None:
        """Open no more for a while. It is no problem if the server only limits their number."""
        self.retry_seconds = min(self.retry_seconds * 2 or FIRST_RETRY_SECONDS, MAX_RETRY_SECONDS)
        self.retry_at = now() + self.retry_seconds
        if not self.ready and not self.in_use and problem != self.problem:
            logger.warning("The %s channel rests: %s", self.transport.queue.name, problem)
            self.problem = problem
