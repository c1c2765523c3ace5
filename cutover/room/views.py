from pathlib import Path
from typing import Any

from django.conf import settings
from django.contrib.staticfiles import finders
from django.http import HttpResponse, HttpResponseBase
from django.shortcuts import render
from django.template.loader import render_to_string

from cutover.queries import status
from cutover.releases.models import AHEAD, Release, State
from cutover.room import clock, panels
from cutover.verifying.queries import newest_run
from workbench.authority.middleware import Request
from workbench.authority.offers import offer
from workbench.authority.policy import say
from workbench.authority.roles import Role
from workbench.authority.rules import grants_for
from workbench.authority.standing import Standing
from workbench.journal.actions import record_export
from workbench.journal.queries import history
from workbench.pages import downloads, sessions

RECENT = 6
LATEST_ENTRIES = 5
STYLESHEETS = ("css/workbench.css", "css/cutover.css")


def room(request: Request) -> HttpResponse:
    """The release under way, or else the next one, or else the last."""
    standing = request.standing
    releases = Release.visible_to(standing)
    last = releases.exclude(started_at=None).order_by("started_at", "pk").last()
    ahead = releases.filter(state__in=AHEAD).order_by("cutover_at", "pk")
    # One whose time has passed can only be edited, and must not hide one that can be started.
    coming = ahead.filter(checkpoint_at__gt=standing.now)
    shown = last if last and last.is_under_way else coming.first() or ahead.last() or last
    older = request.GET.get("older", "")
    listed = releases.filter(pk__lt=older) if older.isdecimal() and len(older) < 19 else releases
    page = list(listed.order_by("-pk")[: RECENT + 1])
    codes = ("cutover.plan", "cutover.pause") if grants_for(standing, "cutover.pause") else ()
    context = {
        **_record(standing, shown),
        **_gate(standing, shown),
        "last": last,
        "latest": history(*shown.key)[:LATEST_ENTRIES] if shown else (),
        "releases": page[:RECENT],
        "older_than": page[RECENT - 1].pk if page[RECENT:] else None,
        "offers": [offer(standing, code) for code in codes],
        "idles": not _is_screen(standing),
    }
    response = render(request, "cutover/room.html", context)
    if _is_screen(standing):
        sessions.keep_awake(request, response)
    return response


def release(request: Request, pk: int) -> HttpResponse:
    standing = request.standing
    found = Release.load(standing, pk)
    gate = _gate(standing, found) if found.is_under_way else {}
    return render(request, "cutover/release.html", {**_record(standing, found), **gate})


def report(request: Request, pk: int) -> HttpResponseBase:
    """One file that needs nothing else, so that it can be filed, mailed or printed."""
    standing = request.standing
    found = Release.load(standing, pk)
    context = {
        **_record(standing, found),
        "history": history(*found.key),
        "agency": say(standing.policy.agency.name),
        "address": settings.WORKBENCH_URL,
        "styles": "".join(Path(str(finders.find(name))).read_text("utf-8") for name in STYLESHEETS),
    }
    text = render_to_string("cutover/report.html", context, request)
    record_export(request.actor, what="release", selection=str(pk))
    return downloads.attachment(iter([text.encode()]), f"release-{pk}-{standing.today}.html")


def _is_screen(standing: Standing) -> bool:
    """An account that sees no case and cannot act here, so that it is safe to leave unattended."""
    roles = {grant.role for grant in standing.grants}
    return roles == {Role.RELEASE} and not standing.covers(None, Role.RELEASE)


def _gate(standing: Standing, shown: Release | None) -> dict[str, Any]:
    return {"status": status(standing.gate), "clock": shown and clock.of(shown, standing.now)}


def _record(standing: Standing, shown: Release | None) -> dict[str, Any]:
    if shown is None:
        return {}
    context = panels.terms(standing, shown)
    conditions, run = panels.conditions(standing, shown), newest_run(shown)
    is_officer = not shown.ended_at and bool(grants_for(standing, "cutover.record"))
    return {
        **context,
        "conditions": conditions,
        "meters": panels.meters(context, conditions),
        "is_overdue": shown.is_overdue(standing.now),
        "alerts": panels.alerts(standing, shown),
        "run": run,
        "is_running": run and run.is_alive(standing.now),
        "may_record": is_officer,
        "may_tick": is_officer and shown.state != State.DRAFT,
        "controls": panels.controls(standing, shown) if is_officer else [],
    }
