import time
from collections.abc import Iterable
from contextlib import suppress

from procrastinate.contrib.django import app

from reviews.payments.calculation import month_queue
from reviews.payments.jobs import monthly
from reviews.payments.jobs.drain_queue import drain_some
from workbench.authority.refusals import TryLater

MONTHLY_TASK = "payments.monthly"
TURN_SECONDS = 5


@app.periodic(cron="* * * * *")
@app.task(name=MONTHLY_TASK, queueing_lock=MONTHLY_TASK)
def open_months(timestamp: int = 0) -> None:
    """Runs this often so as to catch up soon after an import, a pause or downtime."""
    _take_a_turn(MONTHLY_TASK, monthly.steps())


@app.task(name=month_queue.DRAIN_TASK)
def drain() -> None:
    _take_a_turn(month_queue.DRAIN_TASK, iter(drain_some, 0))


def _take_a_turn(task: str, steps: Iterable[object]) -> None:
    """Long work goes to the back of the line, so that other jobs and a shutdown do not wait."""
    ends = time.monotonic() + TURN_SECONDS
    with suppress(TryLater):
        for _step in steps:
            if time.monotonic() > ends:
                month_queue.call(task)
                return
