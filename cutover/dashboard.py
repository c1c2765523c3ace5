"""These pages show a release as it happens, and export its report."""

from collections.abc import Sequence
from datetime import datetime, timedelta
from pathlib import Path
from typing import Any, NamedTuple

from django.conf import settings
from django.contrib.staticfiles import finders
from django.http import HttpResponse, HttpResponseBase
from django.shortcuts import render
from django.template.loader import render_to_string
from django.utils.translation import gettext

from cutover.checks.conditions import CONDITIONS
from cutover.checks.queries import condition_results
from cutover.checks.results import ConditionResult
from cutover.inventory.queries import gate_status
from cutover.releases import queries
from cutover.releases.alerts import recipients
from cutover.releases.journal_check import newest_run
from cutover.releases.models import UPCOMING, Alert, Release, ReleaseState
from workbench.authority.access import AccessContext
from workbench.authority.exports import record_export
from workbench.authority.models import Person
from workbench.authority.policy import localize
from workbench.authority.roles import Role
from workbench.authority.rules import grants_for
from workbench.journal.queries import history
from workbench.lazy import StrOrPromise
from workbench.ui import downloads, sessions
from workbench.ui.offers import Offer, offer
from workbench.ui.requests import Request

# Further ahead than this, a date says more than a count of hours does.
MAX_COUNTDOWN = timedelta(hours=48)
RELEASES_PER_PAGE = 6
LATEST_ENTRIES = 5
STYLESHEETS = ("css/workbench.css", "css/cutover.css")


class Countdown(NamedTuple):
    label: str
    target: datetime
    seconds: float  # Until the target. Below zero, it has passed.

    @property
    def face(self) -> str:
        minutes, seconds = divmod(int(abs(self.seconds)), 60)
        return "{}:{:02}:{:02}".format(*divmod(minutes, 60), seconds)


class ConditionRow(NamedTuple):
    code: str
    label: StrOrPromise
    result: ConditionResult


class Meter(NamedTuple):
    label: str
    done: int
    total: int


def conditions(access: AccessContext, release: Release) -> list[ConditionRow]:
    """Return a row for each of the release's conditions, with those that block first."""
    rows = [
        ConditionRow(code, CONDITIONS[code].label if code in CONDITIONS else code, result)
        for code, result in condition_results(release, access).items()
    ]
    return sorted(rows, key=lambda row: (not row.result.blocks, bool(row.result.is_met)))


def meters(context: dict[str, Any], rows: Sequence[ConditionRow]) -> list[Meter]:
    """Return the progress of each list that is not empty."""
    progress = {
        gettext("Approvals"): [at is not None for _owner, at in context.get("approvals", ())],
        gettext("Steps"): [step.is_done for step in context.get("steps", ())],
        gettext("Checks"): [each.is_met for each in context.get("checks", ())],
        gettext("Conditions"): [bool(row.result.is_met) for row in rows],
    }
    return [Meter(label, sum(done), len(done)) for label, done in progress.items() if done]


def alerts(access: AccessContext, release: Release) -> list[tuple[Person, Alert | None]]:
    """Return each person to be alerted of an overdue checkpoint, with their alert if it exists."""
    if not release.is_overdue(access.now):
        return []
    current = release.alerts.filter(checkpoint_at=release.checkpoint_at)
    sent = {alert.person_id: alert for alert in current}
    return [(person, sent.get(person.pk)) for person in recipients(release)]


def controls(access: AccessContext, release: Release) -> list[Offer]:
    """Return the actions for the release's stage, with the next one first."""
    if release.is_upcoming:
        codes = ["approve", "start", "rehearse", "edit", "abandon"]
    elif release.is_planned:
        codes = ["approve", "resume", "roll_back", "extend", "recover", "replace", "verify"]
    else:
        codes = ["resume", "extend", "recover", "verify"]
    return [offer(access, f"cutover.{code}", release) for code in codes]


def countdown(release: Release, now: datetime) -> Countdown | None:
    """Return the time left to the release's next deadline. cutover.js keeps it ticking."""
    if release.is_overdue(now):
        label, target = gettext("Past the checkpoint"), release.checkpoint_at
    elif release.is_under_way:
        label, target = gettext("Until the checkpoint"), release.checkpoint_at
    elif release.is_upcoming and now < release.cutover_at <= now + MAX_COUNTDOWN:
        label, target = gettext("Until the cutover"), release.cutover_at
    elif release.is_upcoming and release.cutover_at <= now < release.checkpoint_at:
        label, target = gettext("Time left to start and finish"), release.checkpoint_at
    else:
        return None
    return Countdown(label, target, (target - now).total_seconds())


def dashboard(request: Request) -> HttpResponse:
    """Show the release under way, or else the next one, or else the last."""
    access = request.access
    releases = Release.visible_to(access)
    last = releases.exclude(started_at=None).order_by("started_at", "pk").last()
    upcoming = releases.filter(state__in=UPCOMING).order_by("cutover_at", "pk")
    # One whose time has passed can only be edited, and must not hide one that can be started.
    startable = upcoming.filter(checkpoint_at__gt=access.now)
    shown = last if last and last.is_under_way else startable.first() or upcoming.last() or last
    older = request.GET.get("older", "")
    listed = releases.filter(pk__lt=older) if older.isdecimal() and len(older) < 19 else releases
    page = list(listed.order_by("-pk")[: RELEASES_PER_PAGE + 1])
    codes = ("cutover.plan", "cutover.pause") if grants_for(access, "cutover.pause") else ()
    context = {
        **_release_context(access, shown),
        **_gate_context(access, shown),
        "last": last,
        "latest": history(*shown.key)[:LATEST_ENTRIES] if shown else (),
        "releases": page[:RELEASES_PER_PAGE],
        "older_than": page[RELEASES_PER_PAGE - 1].pk if page[RELEASES_PER_PAGE:] else None,
        "offers": [offer(access, code) for code in codes],
        "idles": not _is_wall_screen(access),
    }
    response = render(request, "cutover/dashboard.html", context)
    if _is_wall_screen(access):
        sessions.keep_awake(request, response)
    return response


def release(request: Request, pk: int) -> HttpResponse:
    access = request.access
    found = Release.load(access, pk)
    gate = _gate_context(access, found) if found.is_under_way else {}
    return render(request, "cutover/release.html", {**_release_context(access, found), **gate})


def report(request: Request, pk: int) -> HttpResponseBase:
    """Download one self-contained HTML file, which can be filed, mailed or printed."""
    access = request.access
    found = Release.load(access, pk)
    context = {
        **_release_context(access, found),
        "history": history(*found.key),
        "agency": localize(access.policy.agency.name),
        "address": settings.WORKBENCH_URL,
        "styles": "".join(Path(str(finders.find(name))).read_text("utf-8") for name in STYLESHEETS),
    }
    text = render_to_string("cutover/report.html", context, request)
    record_export(request.actor, what="release", selection=str(pk))
    return downloads.attachment(iter([text.encode()]), f"release-{pk}-{access.today}.html")


def _is_wall_screen(access: AccessContext) -> bool:
    """Return whether the account sees no case and cannot act, so it can be left unattended."""
    roles = {grant.role for grant in access.grants}
    return roles == {Role.RELEASE} and not access.covers(None, Role.RELEASE)


def _gate_context(access: AccessContext, shown: Release | None) -> dict[str, Any]:
    return {
        "status": gate_status(access.gate),
        "clock": shown and countdown(shown, access.now),
    }


def _release_context(access: AccessContext, shown: Release | None) -> dict[str, Any]:
    if shown is None:
        return {}
    context = queries.plan_context(access, shown)
    rows, run = conditions(access, shown), newest_run(shown)
    may_act = not shown.ended_at and bool(grants_for(access, "cutover.record"))
    return {
        **context,
        "conditions": rows,
        "meters": meters(context, rows),
        "is_overdue": shown.is_overdue(access.now),
        "alerts": alerts(access, shown),
        "run": run,
        "is_running": run and run.is_alive(access.now),
        "may_record": may_act,
        "may_tick": may_act and shown.state != ReleaseState.DRAFT,
        "controls": controls(access, shown) if may_act else [],
    }
