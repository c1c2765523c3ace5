"""A list page: tabs, search, filters, sort, position and export, all kept in the URL."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from itertools import islice
from typing import Any, NamedTuple, cast
from urllib.parse import urlencode

from django.db.models import Q, QuerySet
from django.http import HttpResponseBase
from django.shortcuts import render

from workbench.authority.access import AccessContext
from workbench.authority.actions import BulkAction
from workbench.authority.refusals import Invalid
from workbench.authority.rules import grants_for
from workbench.database import compiled
from workbench.database.search import Sought, matching
from workbench.lazy import StrOrPromise
from workbench.ui import downloads
from workbench.ui.columns import Column, corrected, draw_rows
from workbench.ui.counts import Counted, Counts
from workbench.ui.filters import Filter, Inputs, asked_in, office_filter
from workbench.ui.offers import offer
from workbench.ui.paging import Order, Split, page_of
from workbench.ui.requests import Request
from workbench.ui.rows import Condition, Rows, Source

__all__ = ["Filter", "Listing", "Tab", "list_page", "office_filter"]

CHUNK = 2000  # How many rows of an export are read at a time.

# A tab's rows as conditions that no row meets twice, if those are quicker to count.
Parts = Callable[[AccessContext], Sequence[Q]]


@dataclass(frozen=True)
class Tab:
    label: StrOrPromise
    rows: Condition
    empty: StrOrPromise
    counted: bool = False
    columns: Sequence[Column] = ()  # These two take the place of the listing's own.
    sort: str = ""
    annotations: Callable[[], Mapping[str, Any]] = dict  # For columns that only this tab has.
    parts: Parts | None = None


@dataclass(frozen=True)
class Listing:
    name: str  # Of an exported file.
    title: StrOrPromise
    route: str  # The URL name of a row's page.
    columns: Sequence[Column]
    sort: str  # A column's sort name, or "id"; with "-" in front, descending.
    tabs: Mapping[str, Tab]  # The first is shown by default.
    topics: str  # The hints that it refreshes on.
    search: Sequence[Sought] = ()
    search_label: StrOrPromise = ""
    filters: Sequence[Filter] = ()
    inputs: Inputs | None = None  # What was typed, and has already narrowed the rows.
    split: Split | None = None
    overview: Callable[[QuerySet[Any], str], str] | None = None  # HTML for the rows and their URL.
    # What `?part=` exports, if not the columns shown. The name "" stands for the list itself.
    sheets: Mapping[str, Callable[[QuerySet[Any]], downloads.Sheet]] = field(default_factory=dict)
    bulk: Sequence[str] = ()  # The codes of bulk actions on its rows.
    default_tab: str = ""
    follows: bool = False  # New rows appear unasked, while nobody is pointing at the list.
    template: str = "components/list.html"
    context: Mapping[str, Any] = field(default_factory=dict)

    @property
    def sorts(self) -> dict[str, str]:
        return {"id": "pk"} | {c.sort: c.sorted_by or c.lookup for c in self.columns if c.sort}


class Link(NamedTuple):
    label: StrOrPromise
    href: str
    state: str = ""
    note: str = ""


def list_page(request: Request, listing: Listing, visible: Source) -> HttpResponseBase:
    access, asked = request.access, asked_in(request)
    inputs = listing.inputs or Inputs({})
    if inputs.problems:
        if "export" in asked:
            raise Invalid(inputs.problems[0].problem)
        visible = Rows(visible).build(access).none()
    narrowing = _narrowing(access, listing, visible, asked)
    tab = asked.get("tab", "")
    if tab not in listing.tabs:
        tab = listing.default_tab or next(iter(listing.tabs))
    own = listing.tabs[tab]
    listing = replace(
        listing, columns=own.columns or listing.columns, sort=own.sort or listing.sort
    )
    sort = asked.get("sort", "")
    if sort.removeprefix("-") not in listing.sorts:
        sort = listing.sort
    order = Order(listing.sorts[sort.removeprefix("-")], descending=sort.startswith("-"))

    narrow = Q(*narrowing.values())
    rows = Rows(visible, (narrow, own.rows), own.annotations)
    if "export" in asked:
        whole = listing.sheets.get(asked.get("part", ""), partial(_sheet, access, listing))
        return downloads.sheet(request, listing.name, whole(order.sort(rows.build(access))))

    lookups = [column.lookup for column in listing.columns]
    # Not tidied: a position holds a stored value, which must come back exactly.
    after, before = (request.GET.get(way, "").replace("\0", "") for way in ("after", "before"))
    page = page_of(access, rows, order, lookups, after=after, before=before, split=listing.split)
    counted = [
        (key, Rows(visible, (narrow, Q() if each.parts else each.rows)), each.parts)
        for key, each in listing.tabs.items()
        if each.counted
    ]
    counts = _counts(access.outlook, *counted).read(now=access.now)
    kept = {"tab": tab, **{key: asked[key] for key in narrowing}, **inputs.kept}
    if sort != listing.sort:
        kept["sort"] = sort

    offers = (offer(access, code) for code in listing.bulk)
    bulk = [
        o for o in offers if not o.refusal and grants_for(o.access, cast(BulkAction, o.action).each)
    ]

    def url(**changes: str) -> str:
        return "?" + urlencode({key: value for key, value in (kept | changes).items() if value})

    context = {
        **listing.context,
        "listing": listing,
        "kept": kept,
        "tab": own,
        "tabs": [
            Link(each.label, url(tab=key, sort=""), "page" * (key == tab), counts.get(key, ""))
            for key, each in listing.tabs.items()
        ],
        "filters": [
            (each, each.options(kept.get(each.key, "")))
            for each in listing.filters
            if len(each.choices) > 1
        ],
        "inputs": inputs,
        "overview": page.rows
        and not page.before
        and listing.overview
        and listing.overview(rows.build(access), url()),
        "headings": [_heading(column, sort, url) for column in listing.columns],
        "rows": draw_rows(page.rows, listing.columns, listing.route, access, ticks=bool(bulk)),
        "bulk": bulk,
        "row_count": len(page.rows),
        "is_narrowed": bool(narrowing or inputs.kept),
        "is_deep": bool(after or before),
        "here": url(),
        "previous": page.before and url(before=page.before),
        "next": page.after and url(after=page.after),
    }
    only_rows = request.htmx and request.htmx.target == "list"
    return render(request, "components/list_rows.html" if only_rows else listing.template, context)


@compiled.once
def _counts(access: AccessContext, *tabs: tuple[str, Rows, Parts | None]) -> Counts:
    def counted(rows: QuerySet[Any], parts: Parts | None) -> Counted:
        return [rows.filter(each) for each in parts(access)] if parts else rows

    return Counts({key: counted(rows.build(access), parts) for key, rows, parts in tabs})


def _narrowing(
    access: AccessContext, listing: Listing, visible: Source, asked: Mapping[str, str]
) -> dict[str, Q]:
    narrowing = {}
    if listing.search and asked.get("q"):
        model = Rows(visible).build(access).model
        narrowing["q"] = matching(model, asked["q"], listing.search)
    for each in listing.filters:
        if value := asked.get(each.key):
            narrowing[each.key] = each.rows(value) if value in each.choices else Q(pk__in=[])
    return narrowing


def _heading(column: Column, sort: str, url: Callable[..., str]) -> Link:
    if not column.sort:
        return Link(column.heading, "", note=column.style)
    state = {column.sort: "ascending", f"-{column.sort}": "descending"}.get(sort, "")
    turned = f"-{column.sort}" if state == "ascending" else column.sort
    return Link(column.heading, url(sort=turned), state, column.style)


def _sheet(access: AccessContext, listing: Listing, rows: QuerySet[Any]) -> downloads.Sheet:
    columns = listing.columns
    values = rows.values_list("pk", *(column.lookup for column in columns)).iterator(CHUNK)
    chunks = iter(lambda: list(islice(values, CHUNK)), [])
    return downloads.Sheet(
        [column.heading for column in columns],
        (
            [column.exported(value, access) for column, value in zip(columns, row, strict=True)]
            for chunk in chunks
            for _pk, *row in corrected(chunk, columns, access)
        ),
    )
