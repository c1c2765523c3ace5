import time
from collections.abc import Iterable
from contextlib import suppress

from procrastinate.contrib.django import app

from reviews.payments import jobs
from reviews.payments.calculation import recalculation
from reviews.payments.jobs import drain_chunk
from workbench.authority.refusals import TryLater

MONTHLY_TASK = "payments.monthly"
SLICE_SECONDS = 5


@app.periodic(cron="* * * * *")
@app.task(name=MONTHLY_TASK, queueing_lock=MONTHLY_TASK)
def open_months(timestamp: int = 0) -> None:
    """Run the monthly job, each minute, so that it soon catches up after an import or a pause."""
    _run_time_slice(MONTHLY_TASK, jobs.steps())


@app.task(name=recalculation.DRAIN_TASK)
def drain() -> None:
    _run_time_slice(recalculation.DRAIN_TASK, iter(drain_chunk, 0))


def _run_time_slice(task: str, steps: Iterable[object]) -> None:
    """Work briefly and then queue the task again, so that other jobs and a shutdown do not wait."""
    ends = time.monotonic() + SLICE_SECONDS
    with suppress(TryLater):
        for _step in steps:
            if time.monotonic() > ends:
                recalculation.schedule(task)
                return
