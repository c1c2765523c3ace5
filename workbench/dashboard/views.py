from typing import Any

from django.contrib.auth.decorators import login_not_required
from django.db.models import BooleanField, ExpressionWrapper
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render

from reviews.agreements.models import Review
from reviews.casework import queries as casework
from workbench.audit.reports import REPORTS
from workbench.authority.access import AccessContext
from workbench.authority.models import Gate
from workbench.authority.roles import Role
from workbench.dashboard import todos
from workbench.dashboard.menu import grants_digest
from workbench.dashboard.setup_steps import setup_steps
from workbench.dashboard.tiles import counted_tiles
from workbench.people import queries as people
from workbench.ui.history.entries import Description, describe
from workbench.ui.history.queries import visible_entries
from workbench.ui.requests import Request, render_page

MOST_REVIEWS = 8
MOST_CHANGES = 5


def home(request: Request) -> HttpResponse:
    """Show what needs this person, in each of their roles."""
    access = request.access
    context: dict[str, Any] = {
        "is_release": access.holds(Role.RELEASE),
        "reports": access.holds(Role.AUDITOR) and REPORTS.values(),
        "is_state_auditor": access.covers(None, Role.AUDITOR),
    }

    def is_wanted(region: str) -> bool:
        """Return whether to fill this region. One that refreshes itself needs no other."""
        return not request.htmx or request.htmx.target in (region, "main")

    if is_wanted("tiles"):
        context["tiles"] = counted_tiles(access)
    if is_wanted("awaited"):
        context["cutover_todos"] = todos.for_cutover(access)
    reviews = Review.visible_to(access).select_related("agreement__case", "findings")
    if is_wanted("to-approve") and casework.is_approver(access):
        awaiting = reviews.filter(casework.awaiting_approval(access))
        by_money = awaiting.order_by("-agreement__monthly_amount", "due_on")
        context["to_approve"] = by_money[:MOST_REVIEWS]
    if is_wanted("to-review") and access.holds(Role.CASEWORKER):
        theirs = reviews.filter(casework.mine(access) & ~casework.SUBMITTED)
        returned_first = ExpressionWrapper(casework.RETURNED, BooleanField()).desc()
        context["to_review"] = theirs.order_by(returned_first, "due_on", "pk")[:MOST_REVIEWS]
    if is_wanted("administration"):
        own = people.sensitive_changes(access).filter(subject_id=access.person.pk)
        # Everyone's first link may be the host's, and would only teach them to ignore the warning.
        context["own_changes"] = list(own.exclude(actor=None, action="account.invite"))
        if access.covers(None, Role.ADMINISTRATOR):
            context["is_administrator"] = True
            context["steps"] = setup_steps(access)
            context["administrator_todos"] = list(todos.for_administrator(access))
            context["others_changes"] = _changes_by_other_administrators(access)
    return render_page(request, "dashboard/home.html", context)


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


def _changes_by_other_administrators(access: AccessContext) -> list[Description]:
    """Return what the other administrators have lately done to accounts."""
    theirs = visible_entries(access).filter(
        subject_type="person",
        action__in={*people.SENSITIVE, "grant.add", "person.enable"},
        at__gt=access.now - people.SENSITIVE_FOR,
        actor__in=people.state_holders(Role.ADMINISTRATOR).exclude(pk=access.person.pk),
    )
    return [describe(entry, access.policy) for entry in theirs.order_by("-pk")[:MOST_CHANGES]]
