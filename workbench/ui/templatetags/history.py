from collections.abc import Iterable
from html import escape
from typing import Any

from django import template
from django.template import RequestContext
from django.urls import reverse
from django.utils.safestring import SafeString, mark_safe

from workbench.authority.models import Subject
from workbench.journal import queries
from workbench.journal.models import Entry
from workbench.ui.history.labels import Change, tell

register = template.Library()

MOST_SHOWN = 100


@register.inclusion_tag("journal/timeline.html", takes_context=True)
def entries(context: RequestContext, found: Iterable[Entry]) -> dict[str, Any]:
    access, journal = context["request"].access, reverse("journal")
    told = [
        (tell(entry, access.policy), f"{journal}{entry.pk}/" * entry.opens_for(access))
        for entry in found
    ]
    return {"entries": told, "request": context["request"]}


@register.inclusion_tag("journal/timeline.html", takes_context=True)
def timeline(context: RequestContext, record: Subject) -> dict[str, Any]:
    """The record's newest entries, with a link to older ones."""
    asked = context["request"].GET.get("before", "")
    before = int(asked) if asked.isdecimal() and len(asked) < 19 else None
    found = queries.timeline(*record.key, most=MOST_SHOWN + 1, before=before)
    older = found[MOST_SHOWN - 1].pk if len(found) > MOST_SHOWN else None
    is_open = found and found[0].opens_for(context["request"].access)
    whole = is_open and "{}?subject={}:{}".format(reverse("journal"), *record.key)
    return {**entries(context, found[:MOST_SHOWN]), "older": older, "whole": whole}


@register.filter
def listed(changes: Iterable[Change]) -> SafeString:
    """Drawn here, since a record's page may have hundreds."""
    items = ""
    for label, old, new in ([escape(str(part)) for part in change] for change in changes):
        was = old and f"<del>{old}</del>{new and ' → '}"
        items += f'<li><span class="quiet">{label}:</span> {was}{new}</li>'
    return mark_safe(items and f'<ul class="changes">{items}</ul>')
