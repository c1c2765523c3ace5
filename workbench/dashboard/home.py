"""The home page, which answers "what needs me?" for each of the person's roles."""

from typing import Any

from django.db.models import BooleanField, ExpressionWrapper, QuerySet
from django.http import HttpResponse
from django.shortcuts import render

from deliveries.channels.health import is_configured
from deliveries.codes import ChannelName
from deliveries.ledger.models import Channel
from reviews.agreements.models import Review
from reviews.casework import queries
from workbench.authority.access import AccessContext
from workbench.authority.roles import Role
from workbench.dashboard import administration, pauses
from workbench.dashboard.tiles import counted_tiles
from workbench.dashboard.trend import overdue_trend
from workbench.ui.requests import Request

UP_NEXT = 8


def home(request: Request) -> HttpResponse:
    access = request.access
    context: dict[str, Any] = {"is_release": access.holds(Role.RELEASE)}

    def is_wanted(region: str) -> bool:
        """A region that refreshes itself takes nothing else from the page."""
        return not request.htmx or request.htmx.target in (region, "main")

    if is_wanted("tiles"):
        context["tiles"] = counted_tiles(access)
    if is_wanted("awaited"):
        context["awaited"] = pauses.waiting_for(access)
    if is_wanted("to-approve") and queries.is_approver(access):
        context["to_approve"] = _to_approve(access)
    if is_wanted("to-review") and access.holds(Role.CASEWORKER):
        context["to_review"] = _to_review(access)
    if is_wanted("administration"):
        context |= administration.home_context(access)
        if access.holds(Role.ADMINISTRATOR):
            context |= {"is_administrator": True, "rehearsing": _rehearsing(access)}
    return render(request, "dashboard/home.html", context)


def trend(request: Request) -> HttpResponse:
    """It reads every late review in reach, so the home page does not wait for it."""
    found = overdue_trend(request.access)
    offices = found.worst if request.htmx else found.offices
    return render(request, "dashboard/trend.html", {"trend": found, "offices": offices})


def _to_approve(access: AccessContext) -> QuerySet[Review]:
    awaiting = _reviews(access).filter(queries.awaiting_approval(access))
    return awaiting.order_by("-agreement__monthly_amount", "due_on")[:UP_NEXT]


def _to_review(access: AccessContext) -> QuerySet[Review]:
    theirs = _reviews(access).filter(queries.mine(access) & ~queries.SUBMITTED)
    returned_first = ExpressionWrapper(queries.RETURNED, BooleanField()).desc()
    return theirs.order_by(returned_first, "due_on", "pk")[:UP_NEXT]


def _rehearsing(access: AccessContext) -> list[Channel]:
    """Every agency needs email, but it may never want the others."""
    channels = Channel.visible_to(access).filter(is_live=False)
    return [each for each in channels if each.name == ChannelName.EMAIL or is_configured(each.name)]


def _reviews(access: AccessContext) -> QuerySet[Review]:
    return Review.visible_to(access).select_related("agreement__case", "findings")
