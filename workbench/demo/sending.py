"""Sends the past's email to the demo's mail server, with a worker's transactions and transport.

A worker's own loop would wait in real time between its polls.
"""

import asyncio
from collections.abc import Iterator, Sequence
from contextlib import contextmanager

from django.conf import settings
from django.test import override_settings

from deliveries.ledger.models import Delivery
from deliveries.sending import pacing, transactions
from deliveries.transports.contract import SendResult
from deliveries.transports.email import Email
from workbench.demo.mailbox import LOOPBACK, SENDER, PostOffice, mail_server

WORKER = 0


class Mail:
    def __init__(self, post_office: PostOffice) -> None:
        self.post_office, self.transport = post_office, Email()
        self.waiting = pacing.claimable(self.transport.queue)

    def send(self) -> None:
        """Send every email that is waiting."""
        queue = self.transport.queue
        if self.waiting.exists():
            rows = transactions.claim(queue, transactions.BATCH_SIZE, worker=WORKER).rows
            transactions.finish(queue, asyncio.run(self._call(rows)))
            transactions.audit()

    async def _call(self, rows: Sequence[Delivery]) -> list[tuple[Delivery, SendResult]]:
        connection, results = self.transport.connection(), []
        for row in rows:
            await connection.get_ready()
            deadline = asyncio.get_running_loop().time() + settings.SEND_SECONDS
            result = await connection.send(row, deadline=deadline)
            # This server fails one message at a time, so the channel need not back off.
            results.append((row, result._replace(is_recipient_failure=True)))
        await connection.close()
        return results


@contextmanager
def demo_mail(post_office: PostOffice) -> Iterator[Mail]:
    with (
        mail_server(post_office) as port,
        override_settings(
            EMAIL_HOST=LOOPBACK, EMAIL_PORT=port, EMAIL_IS_LOCAL=True, DEFAULT_FROM_EMAIL=SENDER
        ),
    ):
        yield Mail(post_office)
