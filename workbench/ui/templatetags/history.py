from collections.abc import Iterable
from typing import Any

from django import template
from django.db.models import QuerySet
from django.template import RequestContext
from django.urls import reverse

from workbench.authority.models import Subject
from workbench.database import compiled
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
    request, (subject_type, pk) = context["request"], record.key
    if (before := request.GET.get("before", "")).isdecimal() and len(before) < 19:
        found = list(queries.timeline(subject_type, pk).filter(pk__lt=before)[: PAGE_SIZE + 1])
    else:
        found = _newest(subject_type, PAGE_SIZE + 1).models(pk=pk)
    older = found[PAGE_SIZE - 1].pk if len(found) > PAGE_SIZE else None
    may_list = found and queries.may_open(request.access, found[0])
    whole = may_list and "{}?subject={}:{}".format(reverse("journal"), *record.key)
    return {**entries(context, found[:PAGE_SIZE]), "older": older, "whole": whole}


@compiled.statement  # Every decision runs it.
def _newest(subject_type: str, limit: int) -> QuerySet[Entry]:
    pk: Any = compiled.Parameter("pk")
    return queries.timeline(subject_type, pk)[:limit]
