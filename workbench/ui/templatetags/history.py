from collections.abc import Iterable
from typing import Any

from django import template
from django.template import RequestContext
from django.urls import reverse

from workbench.authority.models import Subject
from workbench.journal.models import Entry
from workbench.ui.history import queries
from workbench.ui.history.entries import describe

register = template.Library()

PAGE_SIZE = 100


@register.inclusion_tag("journal/timeline.html", takes_context=True)
def entries(context: RequestContext, found: Iterable[Entry]) -> dict[str, Any]:
    """Show these entries, each with a link to its own page if the reader may open that."""
    access, journal = context["request"].access, reverse("journal")
    described = [
        (
            describe(entry, access.policy),
            queries.may_open(access, entry) and f"{journal}{entry.pk}/",
        )
        for entry in found
    ]
    return {"entries": described, "request": context["request"]}


@register.inclusion_tag("journal/timeline.html", takes_context=True)
def timeline(context: RequestContext, record: Subject) -> dict[str, Any]:
    """Show the record's newest entries, with a link to older ones."""
    request, changes = context["request"], queries.timeline(*record.key)
    if (before := request.GET.get("before", "")).isdecimal() and len(before) < 19:
        changes = changes.filter(pk__lt=int(before))
    found = list(changes[: PAGE_SIZE + 1])
    older = found[PAGE_SIZE - 1].pk if len(found) > PAGE_SIZE else None
    may_list = found and queries.may_open(request.access, found[0])
    whole = may_list and "{}?subject={}:{}".format(reverse("journal"), *record.key)
    return {**entries(context, found[:PAGE_SIZE]), "older": older, "whole": whole}
