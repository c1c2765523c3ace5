"""The sweep's figures for Prometheus. They come from the database, so every process agrees."""

from collections.abc import Iterator

from django.conf import settings
from django.contrib.auth.decorators import login_not_required
from django.db.models import Count
from django.http import HttpRequest, HttpResponse
from django.utils.crypto import constant_time_compare
from django.views.decorators.http import require_safe
from prometheus_client import CONTENT_TYPE_PLAIN_0_0_4, generate_latest
from prometheus_client.core import CounterMetricFamily, GaugeMetricFamily, Metric
from prometheus_client.registry import Collector

from reviews.agreements.models import Agreement
from reviews.sweep import queries
from reviews.sweep.models import FINISHED, SCHEDULED, Announcement, Leg, Row, Run, RunState, Skip
from reviews.sweep.rules import SweepRules
from workbench.authority.access import AccessContext
from workbench.authority.actors import HOST

TRIGGERS = {"scheduled": SCHEDULED, "manual": ~SCHEDULED}


@login_not_required
@require_safe
def metrics(request: HttpRequest) -> HttpResponse:
    scheme, _, token = request.headers.get("Authorization", "").partition(" ")
    expected = settings.METRICS_TOKEN
    if not (expected and scheme.lower() == "bearer" and constant_time_compare(token, expected)):
        return HttpResponse(
            "Set WORKBENCH_METRICS_TOKEN on the host, and send it as a bearer token.\n",
            status=401,
            content_type="text/plain",
            headers={"WWW-Authenticate": "Bearer"},
        )
    return HttpResponse(generate_latest(SweepCollector()), content_type=CONTENT_TYPE_PLAIN_0_0_4)


class SweepCollector(Collector):
    def collect(self) -> Iterator[Metric]:
        yield from _runs()
        yield from _rows()
        yield CounterMetricFamily(
            "workbench_sweep_lease_skips",
            "Times that the daily run waited for another run.",
            Skip.objects.count(),
        )
        yield CounterMetricFamily(
            "workbench_sweep_staging_failures",
            "Finished runs whose event could not be prepared.",
            Run.objects.filter(announcement=Announcement.FAILED).count(),
        )


def _runs() -> Iterator[Metric]:
    runs = CounterMetricFamily(
        "workbench_sweep_runs", "Runs that have finished.", labels=["trigger", "state"]
    )
    duration = GaugeMetricFamily(
        "workbench_sweep_duration_seconds", "Of the last run to succeed.", labels=["trigger"]
    )
    success = GaugeMetricFamily(
        "workbench_sweep_last_success_timestamp_seconds",
        "When a run last succeeded, or 0.",
        labels=["trigger"],
    )
    for trigger, condition in TRIGGERS.items():
        finished = Run.objects.filter(condition, state__in=FINISHED)
        counts = dict(finished.values_list("state").annotate(Count("pk")))
        for state in FINISHED:
            runs.add_metric([trigger, state.value], counts.get(state, 0))
        last = finished.exclude(state=RunState.FAILED).order_by("ended_at").last()
        if last and last.started_at and last.ended_at:
            duration.add_metric([trigger], (last.ended_at - last.started_at).total_seconds())
        success.add_metric([trigger], last.ended_at.timestamp() if last and last.ended_at else 0)
    yield from (runs, duration, success)


def _rows() -> Iterator[Metric]:
    changed = CounterMetricFamily(
        "workbench_sweep_rows", "Agreements that sweeps have changed.", labels=["leg"]
    )
    backlog = GaugeMetricFamily(
        "workbench_sweep_backlog", "Candidates today, held back or not.", labels=["leg"]
    )
    access = AccessContext.of(HOST)
    rules = SweepRules(access.policy, access.today)
    counts = dict(Row.objects.filter(queries.CHANGED).values_list("leg").annotate(Count("leg")))
    for leg in Leg:
        changed.add_metric([leg.value], counts.get(leg, 0))
        backlog.add_metric([leg.value], Agreement.objects.filter(rules.candidate(leg)).count())
    yield from (changed, backlog)
