"""The home page, which answers "what needs me?" for each of the person's roles."""

from typing import Any

from django.db.models import BooleanField, ExpressionWrapper
from django.http import HttpResponse
from django.shortcuts import render

from deliveries.ledger.models import Channel
from reviews.chain import queries
from reviews.chain.models import Review
from workbench.authority.middleware import Request
from workbench.authority.roles import Role
from workbench.site import administration, pauses
from workbench.site.tiles import counted_tiles
from workbench.site.trend import overdue_trend

UP_NEXT = 8


def home(request: Request) -> HttpResponse:
    standing = request.standing
    context: dict[str, Any] = {
        "is_release": standing.holds(Role.RELEASE),
        "awaited": pauses.waiting_for(standing),
        "tiles": counted_tiles(standing),
        **administration.home_context(standing),
    }
    reviews = Review.visible_to(standing).select_related("agreement__case", "findings")
    if queries.approves(standing):
        awaiting = reviews.filter(queries.awaiting(standing))
        context["to_approve"] = awaiting.order_by("-agreement__monthly_amount", "due_on")[:UP_NEXT]
        context["trend"] = overdue_trend(standing)
    if standing.holds(Role.CASEWORKER):
        theirs = reviews.filter(queries.mine(standing) & ~queries.SUBMITTED)
        returned_first = ExpressionWrapper(queries.RETURNED, BooleanField()).desc()
        context["to_review"] = theirs.order_by(returned_first, "due_on", "pk")[:UP_NEXT]
    if standing.holds(Role.ADMINISTRATOR):
        context["is_administrator"] = True
        context["rehearsing"] = Channel.visible_to(standing).filter(is_live=False)
    return render(request, "site/home.html", context)
