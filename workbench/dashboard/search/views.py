from typing import Any
from urllib.parse import urlencode

from django.db.models.lookups import Exact
from django.db.models.query import EmptyQuerySet
from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.urls import reverse

from workbench.authority.access import AccessContext
from workbench.authority.models import Case
from workbench.dashboard.search.kinds import KINDS, Kind
from workbench.database.search import Search
from workbench.tables.identifiers import IdentifierKey, identifier_key
from workbench.ui.columns import draw_rows
from workbench.ui.requests import Request

MOST_SHOWN = 8
MOST_LETTERS = 200


def search(request: Request) -> HttpResponse:
    access = request.access
    text = request.GET.get("q", "").replace("\0", "").strip()[:MOST_LETTERS]
    if not text:
        return render(request, "dashboard/search.html")
    # An earlier version may have stored one reference in several spellings. Those are listed.
    cases = Case.visible_to(access).filter(Exact(IdentifierKey("reference"), identifier_key(text)))
    if len(named := cases.values_list("pk")) == 1:
        return redirect("case", *named[0])
    sought = Search(text)
    sections = [section for kind in KINDS if (section := _section(kind, sought, access))]
    context = {"sought": text, "query": urlencode({"q": text}), "sections": sections}
    return render(request, "dashboard/search.html", context)


def _section(kind: Kind, sought: Search, access: AccessContext) -> dict[str, Any]:
    visible = kind.visible(access)
    if isinstance(visible, EmptyQuerySet):
        return {}
    newest = visible.filter(sought.rows(visible.model, kind.search)).order_by("-pk")
    rows = list(newest.values_list("pk", *(c.lookup for c in kind.columns))[: MOST_SHOWN + 1])
    if not rows:
        return {}
    return {
        "kind": kind,
        "rows": draw_rows(rows[:MOST_SHOWN], kind.columns, kind.route, access, ticks=False),
        "more": len(rows) > MOST_SHOWN and reverse(kind.list_route),
    }
