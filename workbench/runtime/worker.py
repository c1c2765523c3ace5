"""A worker runs a loop for each provider and for the payer, and Procrastinate for jobs."""

import asyncio
import logging
import signal
from collections.abc import Sequence
from typing import Any, cast

from procrastinate.contrib.django import app

from cutover.inventory.heartbeat import listed_as
from cutover.inventory.models import ProcessRole
from deliveries.payer.sender import CommandSender
from deliveries.sending.channels import transports
from deliveries.sending.loop import WorkerLoop
from deliveries.sending.sender import Maintenance, Sender
from workbench.authority.hints import listen

JOBS_AT_ONCE = 3
RESTART_SECONDS = 2

logger = logging.getLogger(__name__)


async def work() -> None:
    """Work until SIGTERM or SIGINT, and then until every call in flight has its outcome stored."""
    async with listed_as(ProcessRole.WORKER) as worker:
        await _work(worker)


async def _work(worker: int) -> None:
    senders = [Sender(transport, worker=worker) for transport in transports()]
    maintenance, command_sender = Maintenance(senders), CommandSender()
    callers = [*senders, command_sender]
    jobs_task = asyncio.create_task(_run_jobs())
    maintenance_task = asyncio.create_task(maintenance.run())
    wake_task = asyncio.create_task(_wake([*senders, maintenance], command_sender))

    def stop() -> None:
        for caller in callers:
            caller.stop()
        jobs_task.cancel()

    for number in (signal.SIGTERM, signal.SIGINT):
        asyncio.get_running_loop().add_signal_handler(number, stop)
    await asyncio.gather(*(caller.run() for caller in callers))
    maintenance.stop()
    await maintenance_task
    # Repeat it, because a connection that breaks just then can swallow a cancellation.
    while wake_task.cancel():
        await asyncio.wait([wake_task], timeout=RESTART_SECONDS)
    await asyncio.wait([jobs_task])


async def _wake(loops: Sequence[WorkerLoop], command_sender: WorkerLoop) -> None:
    """Wake the loops when a hint says that they may have work."""
    async for hint in listen():
        if hint is None or hint.topic in ("delivery", "channel", "endpoint", "release"):
            for loop in loops:
                loop.wakeup.set()
        if hint is None or hint.topic in ("admission", "pendingcommand", "release"):
            command_sender.wakeup.set()


async def _run_jobs() -> None:
    django_connector = cast(Any, app.connector)
    while True:
        try:
            with app.replace_connector(django_connector.get_worker_connector()):
                async with app.open_async():
                    await app.run_worker_async(
                        concurrency=JOBS_AT_ONCE,
                        install_signal_handlers=False,
                        delete_jobs="successful",
                    )
        except Exception as error:
            logger.warning("Background jobs stopped: %s", error)
        # An error met while stopping takes the place of the cancellation.
        if cast(asyncio.Task[None], asyncio.current_task()).cancelling():
            return
        await asyncio.sleep(RESTART_SECONDS)
