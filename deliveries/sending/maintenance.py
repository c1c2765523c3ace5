"""The loop that audits receipts, expires leases, records bounces and reports senders' health."""

import asyncio
from collections.abc import Sequence
from contextlib import suppress

from deliveries.channels import health
from deliveries.sending import transactions
from deliveries.sending.loop import MIN_POLL_SECONDS, POLL_SECONDS, WorkerLoop, now
from deliveries.sending.sender import Sender
from workbench.authority.refusals import TryLater

REPORT_SECONDS = health.REPORT_LIFETIME_SECONDS / 3


class Maintenance(WorkerLoop):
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
                await self.in_thread(health.report, name, problem)
                self.reported[name] = problem
