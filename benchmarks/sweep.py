"""Observing every agreement, and executing a sweep of the whole state in a real worker."""

import time
from collections.abc import Iterator
from datetime import timedelta

import time_machine
from django.db.models.functions import Now
from django.utils import timezone
from procrastinate.contrib.django.models import ProcrastinateJob

from benchmarks.agency import peak_megabytes, running, wait_until
from benchmarks.results import Result, at_least, at_most, seconds
from reviews.agreements.models import Agreement
from reviews.reminders import tasks as reminders
from reviews.sweep import queries, tasks
from reviews.sweep.models import Hold, Run, RunState
from workbench.authority.access import AccessContext
from workbench.authority.actors import HOST
from workbench.authority.models import Office, Person
from workbench.authority.roles import Level
from workbench.demo.acting import act

SIZE = "large"


def measure() -> Iterator[Result]:
    agreements = f"{Agreement.objects.count():,} agreements"
    # The agency was made with today's sweep and notices, so tomorrow's are timed.
    with time_machine.travel(timezone.now() + timedelta(days=1)):
        notices, observing = seconds(reminders.tick), seconds(tasks.tick)
    assert Run.objects.latest("pk").state == RunState.OBSERVED
    assert Run.objects.latest("pk").as_of > AccessContext.of(HOST).today
    yield Result(f"a day's reminders and warnings, {agreements}", notices, "s")
    yield at_most(f"observe {agreements}", observing, "s", 5)

    state = Office.objects.get(level=Level.STATE)
    person = Person.objects.get(username="lead")
    answers = {"include": [Hold.UNWARNED], "reason": "A benchmark"}
    took = seconds(lambda: act(person, "sweep.preview", state, **answers))
    yield Result("preview the whole state", took, "s")

    run = Run.objects.latest("pk")
    counts = {each.leg.value: each.chosen for each in queries.tallies(run.rows.all())}
    with running("worker") as worker:
        time.sleep(5)  # For it to start, and then to finish the jobs that it starts with.
        jobs = ProcrastinateJob.objects.filter(status__in=["todo", "doing"])
        wait_until(
            lambda: not jobs.exclude(scheduled_at__gt=Now()).exists(),
            "the worker is idle",
            patience=300,
        )
        act(person, "sweep.execute", run, **counts)
        executing = Run.objects.filter(pk=run.pk, state=RunState.EXECUTING)
        wait_until(lambda: not executing.exists(), "the sweep has ended", patience=600)
        megabytes = peak_megabytes(worker.pid)
    run.refresh_from_db()
    assert run.state == RunState.COMPLETED
    assert run.started_at
    assert run.ended_at
    rate = (
        run.rows.filter(queries.CHANGED).count() / (run.ended_at - run.started_at).total_seconds()
    )
    yield at_least("execute a sweep", rate, "rows a second", 500)
    yield at_most("the worker's peak memory in a sweep", megabytes, "MB", 150)
