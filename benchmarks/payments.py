"""The monthly job, the drain, the month page and a full batch, on 50,000 agreements."""

import os
from collections.abc import Iterator
from functools import partial
from itertools import starmap

import time_machine

from benchmarks import agency
from benchmarks.results import Result, at_most, medians, seconds
from benchmarks.visitor import Visitor
from reviews.payments import jobs, queries
from reviews.payments.jobs import drain_chunk
from reviews.payments.models import Batch, Month, QueuedMonth
from workbench.authority.access import AccessContext
from workbench.authority.actors import HOST, Actor
from workbench.authority.clock import add_months
from workbench.authority.models import Person
from workbench.dashboard.tiles import counted_tiles

SIZE = "normal"
MOST_MEGABYTES = 150


def measure() -> Iterator[Result]:
    # The agency was made with its months calculated, so the next month's are timed.
    with time_machine.travel(add_months(AccessContext.of(HOST).today.replace(day=15), 1)):
        yield from starmap(Result, _timings())
    yield at_most("peak memory", agency.peak_megabytes(os.getpid()), "MB", MOST_MEGABYTES)


def _timings() -> Iterator[tuple[str, float, str]]:
    opening = seconds(_open_all)
    months = QueuedMonth.objects.count()
    yield "monthly job", months / opening, "months a second"
    yield "drain", months / seconds(lambda: sum(iter(drain_chunk, 0))), "months a second"
    agency.settle()
    yield "monthly job with nothing to do", seconds(jobs.catch_up) * 1000, "ms"

    visitor = Visitor("finance")
    access = AccessContext.of(Actor.of(Person.objects.get(username="finance")))
    month = Month.of(add_months(access.today, -1))
    works = {
        "month page": partial(visitor.get, "/payments/"),
        "month page, blocked": partial(visitor.get, "/payments/?tab=blocked"),
        "home page's counts": partial(counted_tiles, access),
    }
    for name, milliseconds in medians(works, rounds=9).items():
        yield name, milliseconds, "ms"

    count, total = queries.sum_of(queries.next_batch(access, month.first_day))
    url = f"/do/batch.release/{month.pk}/"
    release = partial(visitor.post, url, visitor.get(url), count=count, total=total)
    yield f"release a batch of {count:,}", seconds(release), "s"
    url = f"/do/batch.disburse/{Batch.objects.latest('pk').pk}/"
    yield "record it as disbursed", seconds(partial(visitor.post, url, visitor.get(url))), "s"


def _open_all() -> None:
    after: int | None = 0
    while after is not None:
        after = jobs.open_next(after)
