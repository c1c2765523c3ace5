"""A worker's loops. Any number of workers may run them at once."""

import asyncio
import logging
import traceback
from collections.abc import Callable, Coroutine, Sequence
from contextlib import suppress
from typing import Any

from django.conf import settings
from django.utils.translation import gettext_noop

from deliveries.codes import DeliveryState
from deliveries.ledger.models import Delivery
from deliveries.sending import channels, transactions
from deliveries.sending.loop import MIN_POLL_SECONDS, POLL_SECONDS, WorkerLoop, now
from deliveries.transports.contract import Connection, SendResult, Transport, Unreachable
from workbench.authority.refusals import Paused, TryLater

# A commit costs as much as many rows, so calls that end this close together share one.
GATHER_SECONDS = 0.01
# With more senders than this, some make their calls while the database works for the others.
MAX_CLAIM_SIZE = 64
REPORT_SECONDS = channels.REPORT_LIFETIME_SECONDS / 3
# Servers close idle connections, and a message written just then has an unknown outcome.
IDLE_SECONDS = 1
FIRST_RETRY_SECONDS, MAX_RETRY_SECONDS = 1, 30

logger = logging.getLogger(__name__)


class ConnectionPool:
    """A sender's connections, which are made ready in the background before any claim."""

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


class Sender(WorkerLoop):
    """The loop for one provider: connect, claim, call, finish."""

    def __init__(self, transport: Transport, *, worker: int) -> None:
        super().__init__()
        self.queue = transport.queue
        self.worker = worker
        self.pool = ConnectionPool(transport, self.wakeup.set)
        self.calling: set[int] = set()
        self.results: list[tuple[Delivery, SendResult]] = []  # Held until they are safely stored.
        self.has_backlog = False  # The last claim left rows behind, so there is no need to poll.
        self.claim_is_uncertain = False  # A claim failed, and may have committed all the same.
        self.next_poll_at = 0.0

    @property
    def is_done(self) -> bool:
        """Return whether it has been stopped, and has stored the result of every call."""
        return self.stopping and not self.calling and not self.results

    async def run(self) -> None:
        await super().run()
        await self.pool.close()

    async def run_once(self) -> float:
        if self.pool.tasks and (self.results or self.pool.opening):
            await asyncio.wait(self.pool.tasks, timeout=GATHER_SECONDS)
            self.wakeup.clear()
        if self.claim_is_uncertain:
            await self.finish()
            held = self.calling | {row.pk for row, _result in self.results}
            await self.in_thread(
                transactions.refuse_uncalled, self.queue, worker=self.worker, keep=held
            )
            self.claim_is_uncertain = False
        self.pool.drop_stale()
        if not self.stopping and (limit := await self.prepare_connections()):
            await self.claim(limit)
        else:
            await self.finish()
        if self.has_backlog and self.pool.ready and not self.stopping:
            return 0
        return wait if (wait := self.next_poll_at - now()) > 0 else POLL_SECONDS

    async def prepare_connections(self) -> int:
        """Open connections, and return how many rows to claim: one for each that is ready."""
        if now() < self.next_poll_at or not (wanted := settings.SENDERS - self.pool.in_use):
            return 0
        if not self.has_backlog:
            wanted, wait = await self.in_thread(transactions.demand, self.queue, wanted)
            self.pool.drop_stale()
            if wait:
                self.poll_after(wait)
            elif not wanted:
                self.pool.problem = ""
            if not (wait or self.results) and (not wanted or self.pool.problem):
                await asyncio.sleep(MIN_POLL_SECONDS)
        self.pool.open_up_to(wanted)
        self.has_backlog &= not self.pool.problem
        return min(wanted, len(self.pool.ready), MAX_CLAIM_SIZE)

    def poll_after(self, wait: float) -> None:
        self.next_poll_at = now() + min(wait, POLL_SECONDS)

    async def claim(self, limit: int) -> None:
        """Claim rows, and start a call for each once the claim has committed."""
        # Outcomes are stored no later than the next claim, so that a crash can leave no more
        # unknown rows than there are senders.
        results = self.results[:]
        # Counted from before the claim, so that it always falls inside the lease.
        deadline = now() + settings.SEND_SECONDS
        self.has_backlog, self.claim_is_uncertain = False, True
        try:
            rows, has_more, wait = await self.in_thread(
                transactions.claim, self.queue, limit, worker=self.worker, results=results
            )
        except Paused:
            self.wakeup.set()
            return
        del self.results[: len(results)]
        self.has_backlog, self.claim_is_uncertain = has_more, False
        self.poll_after(wait or (0 if rows or has_more else MIN_POLL_SECONDS))
        for row in rows:
            self.calling.add(row.pk)
            self.pool.spawn(self.call(self.pool.take(), row, deadline))

    async def finish(self) -> None:
        """Store the results of the calls that have ended."""
        if results := self.results[:]:
            await self.in_thread(transactions.finish, self.queue, results)
            del self.results[: len(results)]
            self.wakeup.set()

    async def call(self, connection: Connection, row: Delivery, deadline: float) -> None:
        """Send one row, and keep its result for the next transaction to store."""
        try:
            if not connection.is_ready:  # It was dropped while the claim waited.
                await connection.get_ready()
            result = await connection.send(row, deadline=deadline)
        except Unreachable as error:
            result = SendResult(DeliveryState.REFUSED, str(error))
        except Exception as error:
            # The error's message is left out, because it could hold a provider's URL.
            where = "".join(traceback.format_tb(error.__traceback__))
            logger.error("%s on delivery %s:\n%s", type(error).__name__, row.pk, where)
            result = SendResult(
                DeliveryState.UNKNOWN, gettext_noop("The sender failed; its log says how.")
            )
        self.results.append((row, result))
        self.calling.remove(row.pk)
        self.wakeup.set()
        await self.pool.give_back(
            connection, is_reusable=not result.is_provider_failure and not self.stopping
        )


class Maintenance(WorkerLoop):
    """The loop that audits receipts, expires leases, records bounces and reports health."""

    def __init__(self, senders: Sequence[Sender]) -> None:
        super().__init__()
        self.senders = senders
        self.reported: dict[str, str] = {}
        self.cleanup_due = self.report_due = 0.0
        # It is stopped after the senders have ended, and then audits one last time.
        self.has_audited = False

    @property
    def is_done(self) -> bool:
        return self.has_audited

    async def run_once(self) -> float:
        self.has_audited = self.stopping
        await self.report()
        if is_due := now() >= self.cleanup_due:
            self.cleanup_due = now() + POLL_SECONDS
            await self.in_thread(transactions.expire_leases)
        while await self.in_thread(transactions.audit):
            pass
        if is_due:
            with suppress(TryLater):  # A later run finds the same bounces.
                await self.in_thread(transactions.record_bounces)
        if not self.stopping:
            await asyncio.sleep(MIN_POLL_SECONDS)
        return POLL_SECONDS

    async def report(self) -> None:
        """Publish each sender's problem when it changes, and again before the report expires."""
        if now() >= self.report_due:
            self.reported, self.report_due = {}, now() + REPORT_SECONDS
        for sender in self.senders:
            name, problem = sender.queue.name, sender.pool.problem
            if self.reported.get(name) != problem:
                await self.in_thread(channels.report, name, problem)
                self.reported[name] = problem
