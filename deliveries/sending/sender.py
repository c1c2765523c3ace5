"""One provider's loop: connect, claim, call, finish. Any number of workers may run one."""

import asyncio
import logging
import traceback

from django.conf import settings
from django.utils.translation import gettext_noop

from deliveries.codes import DeliveryState
from deliveries.ledger.models import Delivery
from deliveries.sending import transactions
from deliveries.sending.loop import CALM_SECONDS, POLL_SECONDS, WorkerLoop, now
from deliveries.sending.pool import ConnectionPool
from deliveries.transports.contract import Connection, SendResult, Transport, Unreachable
from workbench.authority.refusals import Paused

# A commit costs as much as many rows, so calls that end this close together share one.
GATHER_SECONDS = 0.01
# With more senders than this, some make their calls while the database works for the others.
MOST_IN_A_CLAIM = 64

logger = logging.getLogger(__name__)


class Sender(WorkerLoop):
    def __init__(self, transport: Transport, *, worker: int) -> None:
        super().__init__()
        self.queue = transport.queue
        self.worker = worker
        self.lines = ConnectionPool(transport, self.wakeup.set)
        self.calling: set[int] = set()
        self.ended: list[tuple[Delivery, SendResult]] = []  # Held until they are safely stored.
        self.is_busy = False  # The last claim left rows behind, so there is no need to look.
        self.is_unsure = False  # A claim failed, and may have committed all the same.
        self.look_after = 0.0

    @property
    def is_done(self) -> bool:
        """Once stopped it claims no more, and ends when every call's outcome is stored."""
        return self.stopping and not self.calling and not self.ended

    async def run(self) -> None:
        await super().run()
        await self.lines.close()

    async def run_once(self) -> float:
        if self.lines.tasks and (self.ended or self.lines.opening):
            await asyncio.wait(self.lines.tasks, timeout=GATHER_SECONDS)
            self.wakeup.clear()
        if self.is_unsure:
            await self.finish()
            held = self.calling | {row.pk for row, _result in self.ended}
            await self.in_thread(
                transactions.refuse_uncalled, self.queue, worker=self.worker, but=held
            )
            self.is_unsure = False
        self.lines.drop_stale()
        if not self.stopping and (most := await self.get_lines()):
            await self.claim(most)
        else:
            await self.finish()
        if self.is_busy and self.lines.ready and not self.stopping:
            return 0
        return wait if (wait := self.look_after - now()) > 0 else POLL_SECONDS

    async def get_lines(self) -> int:
        """How many rows to claim: never more than there are lines ready to take them."""
        if now() < self.look_after or not (wanted := settings.SENDERS - self.lines.in_use):
            return 0
        if not self.is_busy:
            wanted, wait = await self.in_thread(transactions.demand, self.queue, wanted)
            self.lines.drop_stale()
            if wait:
                self.look_later(wait)
            elif not wanted:
                self.lines.trouble = ""
            if not (wait or self.ended) and (not wanted or self.lines.trouble):
                await asyncio.sleep(CALM_SECONDS)
        self.lines.want(wanted)
        self.is_busy &= not self.lines.trouble
        return min(wanted, len(self.lines.ready), MOST_IN_A_CLAIM)

    def look_later(self, wait: float) -> None:
        self.look_after = now() + min(wait, POLL_SECONDS)

    async def claim(self, most: int) -> None:
        # Outcomes are stored no later than the next claim, so that a crash can leave no more
        # unknown rows than there are senders.
        ended = self.ended[:]
        # Counted from before the claim, so that it always falls inside the lease.
        deadline = now() + settings.SEND_SECONDS
        self.is_busy, self.is_unsure = False, True
        try:
            rows, (more, wait) = await self.in_thread(
                transactions.claim, self.queue, most, worker=self.worker, ended=ended
            )
        except Paused:
            self.wakeup.set()
            return
        del self.ended[: len(ended)]
        self.is_busy, self.is_unsure = more > 0, False
        self.look_later(wait or (0 if rows or more else CALM_SECONDS))
        for row in rows:
            self.calling.add(row.pk)
            self.lines.spawn(self.call(self.lines.take(), row, deadline))

    async def finish(self) -> None:
        if ended := self.ended[:]:
            await self.in_thread(transactions.finish, self.queue, ended)
            del self.ended[: len(ended)]
            self.wakeup.set()

    async def call(self, line: Connection, row: Delivery, deadline: float) -> None:
        try:
            if not line.is_ready:  # It was dropped while the claim waited.
                await line.get_ready()
            result = await line.send(row, deadline=deadline)
        except Unreachable as error:
            result = SendResult(DeliveryState.REFUSED, str(error))
        except Exception as error:
            # Not its message, which could hold a provider's URL.
            where = "".join(traceback.format_tb(error.__traceback__))
            logger.error("%s on delivery %s:\n%s", type(error).__name__, row.pk, where)
            result = SendResult(
                DeliveryState.UNKNOWN, gettext_noop("The sender failed; its log says how.")
            )
        self.ended.append((row, result))
        self.calling.remove(row.pk)
        self.wakeup.set()
        await self.lines.give_back(
            line, is_sound=not result.is_provider_failure and not self.stopping
        )
