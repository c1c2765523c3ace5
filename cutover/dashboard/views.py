from pathlib import Path
from typing import Any

from django.conf import settings
from django.contrib.staticfiles import finders
from django.http import HttpResponse, HttpResponseBase
from django.shortcuts import render
from django.template.loader import render_to_string

from cutover.dashboard import panels
from cutover.inventory.queries import gate_status
from cutover.releases import queries
from cutover.releases.journal_check.queries import newest_run
from cutover.releases.models import UPCOMING, Release, ReleaseState
from workbench.authority.access import AccessContext
from workbench.authority.exports import record_export
from workbench.authority.policy import localize
from workbench.authority.roles import Role
from workbench.authority.rules import grants_for
from workbench.journal.queries import history
from workbench.ui import downloads, sessions
from workbench.ui.offers import offer
from workbench.ui.requests import Request

RELEASES_PER_PAGE = 6
LATEST_ENTRIES = 5
STYLESHEETS = ("css/workbench.css", "css/cutover.css")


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
        "clock": shown and panels.countdown(shown, access.now),
    }


def _release_context(access: AccessContext, shown: Release | None) -> dict[str, Any]:
    if shown is None:
        return {}
    context = queries.plan_context(access, shown)
    conditions, run = panels.conditions(access, shown), newest_run(shown)
    may_act = not shown.ended_at and bool(grants_for(access, "cutover.record"))
    return {
        **context,
        "conditions": conditions,
        "meters": panels.meters(context, conditions),
        "is_overdue": shown.is_overdue(access.now),
        "alerts": panels.alerts(access, shown),
        "run": run,
        "is_running": run and run.is_alive(access.now),
        "may_record": may_act,
        "may_tick": may_act and shown.state != ReleaseState.DRAFT,
        "controls": panels.controls(access, shown) if may_act else [],
    }
