from typing import Any

from django.contrib.auth.decorators import login_not_required
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render

from reviews.casework.queries import is_approver
from workbench.authority.models import Gate
from workbench.authority.roles import Role
from workbench.dashboard import queries, todos
from workbench.dashboard.context_processors import grants_digest
from workbench.dashboard.tiles import counted_tiles
from workbench.dashboard.trend import overdue_trend
from workbench.ui.requests import Request


def home(request: Request) -> HttpResponse:
    """Show what needs this person, in each of their roles."""
    access = request.access
    context: dict[str, Any] = {"is_release": access.holds(Role.RELEASE)}

    def is_wanted(region: str) -> bool:
        """Return whether to fill this region. One that refreshes itself needs no other."""
        return not request.htmx or request.htmx.target in (region, "main")

    if is_wanted("tiles"):
        context["tiles"] = counted_tiles(access)
    if is_wanted("awaited"):
        context["cutover_todos"] = todos.for_cutover(access)
    if is_wanted("to-approve") and is_approver(access):
        context["to_approve"] = queries.to_approve(access)
    if is_wanted("to-review") and access.holds(Role.CASEWORKER):
        context["to_review"] = queries.to_review(access)
    if is_wanted("administration"):
        context["own_changes"] = list(queries.own_account_changes(access))
        if access.holds(Role.ADMINISTRATOR):
            context["is_administrator"] = True
            context["rehearsing"] = queries.channels_in_rehearsal(access)
        if access.covers(None, Role.ADMINISTRATOR):
            context["administrator_todos"] = todos.for_administrator(access)
            context["others_changes"] = queries.changes_by_other_administrators(access)
    return render(request, "dashboard/home.html", context)


def trend(request: Request) -> HttpResponse:
    """Show overdue reviews by week. It reads them all, so the home page loads it separately."""
    found = overdue_trend(request.access)
    offices = found.worst if request.htmx else found.offices
    return render(request, "dashboard/trend.html", {"trend": found, "offices": offices})


def gate(request: Request) -> HttpResponse:
    """Return the pause banner, which an open page fetches to refresh it."""
    response = render(request, "components/gate.html")
    response["Workbench-Access"] = grants_digest(request.access)
    return response


@login_not_required
def healthz(request: HttpRequest) -> HttpResponse:
    """Answer 200 while the database is reachable, paused or not."""
    Gate.objects.get()
    return HttpResponse("ok\n", content_type="text/plain")
