from typing import Any
from urllib.parse import urlencode

from django.db.models.lookups import Exact
from django.db.models.query import EmptyQuerySet
from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.urls import reverse

from workbench.authority.access import AccessContext
from workbench.authority.models import Case
from workbench.dashboard.search.sections import SECTIONS, SearchSection
from workbench.database.search import Search
from workbench.tables.identifiers import IdentifierKey, identifier_key
from workbench.ui.columns import draw_rows
from workbench.ui.requests import Request

MOST_SHOWN = 8
MOST_CHARACTERS = 200


def search(request: Request) -> HttpResponse:
    access = request.access
    text = request.GET.get("q", "").replace("\0", "").strip()[:MOST_CHARACTERS]
    if not text:
        return render(request, "dashboard/search.html")
    # An earlier version may have stored one reference in several spellings. Those are listed.
    cases = Case.visible_to(access).filter(Exact(IdentifierKey("reference"), identifier_key(text)))
    if len(named := cases.values_list("pk")) == 1:
        return redirect("case", *named[0])
    sought = Search(text)
    results = [found for each in SECTIONS if (found := _search_in(each, sought, access))]
    context = {"sought": text, "query": urlencode({"q": text}), "results": results}
    return render(request, "dashboard/search.html", context)


def _search_in(section: SearchSection, sought: Search, access: AccessContext) -> dict[str, Any]:
    visible = section.visible(access)
    if isinstance(visible, EmptyQuerySet):
        return {}
    newest = visible.filter(sought.rows(visible.model, section.search)).order_by("-pk")
    rows = list(newest.values_list("pk", *(c.lookup for c in section.columns))[: MOST_SHOWN + 1])
    if not rows:
        return {}
    return {
        "section": section,
        "rows": draw_rows(rows[:MOST_SHOWN], section.columns, section.route, access, ticks=False),
        "more": len(rows) > MOST_SHOWN and reverse(section.list_route),
    }
