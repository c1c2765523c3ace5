"""A worker's upkeep of the ledger: receipts, lapsed rows, bounces and its own health."""

import asyncio
from collections.abc import Sequence
from contextlib import suppress

from deliveries.channels import health
from deliveries.sending import transactions
from deliveries.sending.loop import CALM_SECONDS, POLL_SECONDS, WorkerLoop, now
from deliveries.sending.sender import Sender
from workbench.authority.refusals import TryLater

REPORT_SECONDS = health.HEARD_FOR_SECONDS / 3


class Maintenance(WorkerLoop):
    def __init__(self, senders: Sequence[Sender]) -> None:
        super().__init__()
        self.senders = senders
        self.reported: dict[str, str] = {}
        self.reap_due = self.report_due = 0.0
        self.has_audited = False  # Since it was stopped, which is after the senders have ended.

    @property
    def is_done(self) -> bool:
        return self.has_audited

    async def run_once(self) -> float:
        self.has_audited = self.stopping
        await self.report()
        if is_due := now() >= self.reap_due:
            self.reap_due = now() + POLL_SECONDS
            await self.in_thread(transactions.expire_leases)
        while await self.in_thread(transactions.audit):
            pass
        if is_due:
            with suppress(TryLater):  # They are still there after a pause or a lock.
                await self.in_thread(transactions.record_bounces)
        if not self.stopping:
            await asyncio.sleep(CALM_SECONDS)
        return POLL_SECONDS

    async def report(self) -> None:
        if now() >= self.report_due:
            self.reported, self.report_due = {}, now() + REPORT_SECONDS
        for sender in self.senders:
            name, trouble = sender.queue.name, sender.lines.trouble
            if self.reported.get(name) != trouble:
                await self.in_thread(health.report, name, trouble)
                self.reported[name] = trouble
