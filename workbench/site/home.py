"""The home page, which answers "what needs me?" for each of the person's roles."""

from typing import Any

from django.db.models import BooleanField, ExpressionWrapper, QuerySet
from django.http import HttpResponse
from django.shortcuts import render

from deliveries.codes import Medium
from deliveries.ledger.models import Channel
from deliveries.sending.health import is_configured
from reviews.chain import queries
from reviews.chain.models import Review
from workbench.authority.middleware import Request
from workbench.authority.roles import Role
from workbench.authority.standing import Standing
from workbench.database import compiled
from workbench.site import administration, pauses
from workbench.site.tiles import counted_tiles
from workbench.site.trend import overdue_trend

UP_NEXT = 8


def home(request: Request) -> HttpResponse:
    standing = request.standing
    context: dict[str, Any] = {"is_release": standing.holds(Role.RELEASE)}

    def is_wanted(region: str) -> bool:
        """A region that refreshes itself takes nothing else from the page."""
        return not request.htmx or request.htmx.target in (region, "main")

    if is_wanted("tiles"):
        context["tiles"] = counted_tiles(standing)
    if is_wanted("awaited"):
        context["awaited"] = pauses.waiting_for(standing)
    if is_wanted("to-approve") and queries.approves(standing):
        context["to_approve"] = _to_approve(standing.outlook).models()
    if is_wanted("to-review") and standing.holds(Role.CASEWORKER):
        context["to_review"] = _to_review(standing.outlook).models()
    if is_wanted("administration"):
        context |= administration.home_context(standing)
        if standing.holds(Role.ADMINISTRATOR):
            context |= {"is_administrator": True, "rehearsing": _rehearsing(standing)}
    return render(request, "dashboard/home.html", context)


def trend(request: Request) -> HttpResponse:
    """It reads every late review in reach, so the home page does not wait for it."""
    found = overdue_trend(request.standing)
    offices = found.worst if request.htmx else found.offices
    return render(request, "dashboard/trend.html", {"trend": found, "offices": offices})


@compiled.view
def _to_approve(standing: Standing) -> QuerySet[Review]:
    awaiting = _reviews(standing).filter(queries.awaiting(standing))
    return awaiting.order_by("-agreement__monthly_amount", "due_on")[:UP_NEXT]


@compiled.view
def _to_review(standing: Standing) -> QuerySet[Review]:
    theirs = _reviews(standing).filter(queries.mine(standing) & ~queries.SUBMITTED)
    returned_first = ExpressionWrapper(queries.RETURNED, BooleanField()).desc()
    return theirs.order_by(returned_first, "due_on", "pk")[:UP_NEXT]


def _rehearsing(standing: Standing) -> list[Channel]:
    """Every agency needs email, but it may never want the others."""
    channels = Channel.visible_to(standing).filter(is_live=False)
    return [each for each in channels if each.name == Medium.EMAIL or is_configured(each.name)]


def _reviews(standing: Standing) -> QuerySet[Review]:
    return Review.visible_to(standing).select_related("agreement__case", "findings")
