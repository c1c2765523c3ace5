"""A sender's connections. They are made ready in the background, before anything is claimed."""

import asyncio
import logging
from collections.abc import Callable, Coroutine
from typing import Any

from deliveries.sending.loop import now
from deliveries.transports.contract import Connection, Transport, Unreachable

# Servers close idle connections, and a message written just then has an unknown outcome.
IDLE_SECONDS = 1
FIRST_REST_SECONDS, MAX_RETRY_SECONDS = 1, 30

logger = logging.getLogger(__name__)


class ConnectionPool:
    def __init__(self, transport: Transport, on_change: Callable[[], None]) -> None:
        self.transport = transport
        self.on_change = on_change
        self.ready: dict[Connection, float] = {}  # Each with the time when it became so.
        self.in_use = self.opening = 0
        self.tasks: set[asyncio.Task[None]] = set()
        self.trouble = ""
        self.rest_seconds = 0
        self.rest_ends = 0.0

    def want(self, many: int) -> None:
        """Open lines until so many are free. The first goes alone, in case of a bad password."""
        if now() < self.rest_ends:
            return
        if not self.ready and not self.in_use:
            many = min(many, 1)
        for _ in range(many - len(self.ready) - self.opening):
            self.opening += 1
            self.spawn(self._open())

    def drop_stale(self, idle_seconds: float = IDLE_SECONDS) -> None:
        oldest = now() - idle_seconds
        for line, since in list(self.ready.items()):
            if since <= oldest or not line.is_ready:
                del self.ready[line]
                self.spawn(line.close())
                if not self.ready and not self.in_use:
                    self.rest_seconds, self.rest_ends = 0, 0

    def take(self) -> Connection:
        line = next(iter(self.ready))
        del self.ready[line]
        self.in_use += 1
        return line

    async def give_back(self, line: Connection, *, is_sound: bool) -> None:
        try:
            await (self._make_ready(line) if is_sound else line.close())
        finally:
            self.in_use -= 1

    async def close(self) -> None:
        while self.tasks or self.ready:
            self.drop_stale(0)
            await asyncio.wait(self.tasks)

    def spawn(self, work: Coroutine[Any, Any, None]) -> asyncio.Task[None]:
        task = asyncio.create_task(work)
        self.tasks.add(task)
        task.add_done_callback(self._ended)
        return task

    def _ended(self, task: asyncio.Task[None]) -> None:
        self.tasks.discard(task)
        self.on_change()

    async def _open(self) -> None:
        try:
            trouble = await self._make_ready(self.transport.connection())
        except Exception as error:
            trouble = f"The transport failed with {type(error).__name__}."
        self.opening -= 1
        if not trouble:
            self.trouble = ""
        elif now() >= self.rest_ends:
            self._rest(trouble)

    async def _make_ready(self, line: Connection) -> str:
        try:
            await line.get_ready()
        except Unreachable as error:
            await line.close()
            return str(error)
        self.ready[line] = now()
        return ""

    def _rest(self, trouble: str) -> None:
        """Open no more for a while. A server that only limits their number is not in trouble."""
        self.rest_seconds = min(self.rest_seconds * 2 or FIRST_REST_SECONDS, MAX_RETRY_SECONDS)
        self.rest_ends = now() + self.rest_seconds
        if not self.ready and not self.in_use and trouble != self.trouble:
            logger.warning("The %s channel rests: %s", self.transport.queue.name, trouble)
            self.trouble = trouble
