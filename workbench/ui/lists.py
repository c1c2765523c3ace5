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

from workbench.authority import shapes
from workbench.authority.access import AccessContext
from workbench.authority.forms import BulkAction
from workbench.authority.refusals import Invalid
from workbench.authority.rules import grants_for
from workbench.database.search import Sought, matching
from workbench.lazy import StrOrPromise
from workbench.ui import counts, downloads
from workbench.ui.columns import Column, corrected, draw_rows
from workbench.ui.filters import Filter, Inputs, asked_in, office_filter
from workbench.ui.offers import Offer, offer
from workbench.ui.paging import (
    Annotations,
    Condition,
    Order,
    Rows,
    Source,
    Split,
    page_of,
    queryset_of,
)
from workbench.ui.requests import Request, render_page

__all__ = ["Filter", "Listing", "Tab", "list_page", "office_filter"]

EXPORT_CHUNK = 2000  # How many rows of an export are read at a time.

Export = Callable[[QuerySet[Any], Order], downloads.Sheet]
Parts = Callable[[AccessContext], Sequence[Q]]


@dataclass(frozen=True)
class Tab:
    """One tab of a list: its label, which rows it has, and what it says when it has none."""

    label: StrOrPromise
    rows: Condition
    empty: StrOrPromise
    counted: bool = False  # Shows its size beside its label.
    # `rows` as conditions that do not overlap, where those are quicker to count.
    count_conditions: Parts | None = None
    columns: Sequence[Column] = ()  # In place of the listing's.
    sort: str = ""  # In place of the listing's.
    annotations: Annotations = dict  # For columns that only this tab has.


@dataclass(frozen=True, kw_only=True)
class Listing:
    """What a list page shows. The first five fields are all that a plain list needs."""

    name: str  # The name of an exported file.
    title: StrOrPromise
    route: str  # The URL name of a row's page.
    columns: Sequence[Column]
    tabs: Mapping[str, Tab]
    default_tab: str = ""  # If blank, the first.
    sort: str = "-id"  # A column's sort name, or "id". With "-" in front, it is descending.
    topics: str = ""  # The hints that refresh it, with spaces between.
    shows_new_rows: bool = False  # They appear unasked, while nobody is pointing at the list.
    search: Sequence[Sought] = ()
    search_label: StrOrPromise = ""
    filters: Sequence[Filter] = ()
    inputs: Inputs | None = None  # Typed filters, by which the view has already narrowed the rows.
    bulk: Sequence[str] = ()  # The codes of bulk actions on its rows.
    split: Split | None = None
    # Given the rows and the list's URL, it returns HTML to show above the first page.
    overview: Callable[[QuerySet[Any], str], str] | None = None
    # What `?part=` exports, if not the columns shown. The name "" stands for the list itself.
    sheets: Mapping[str, Export] = field(default_factory=dict)
    template: str = "components/list.html"
    context: Mapping[str, Any] = field(default_factory=dict)

    @property
    def sorts(self) -> dict[str, str]:
        """The lookup for each name that `?sort=` accepts."""
        return {"id": "pk"} | {c.sort: c.sorted_by or c.lookup for c in self.columns if c.sort}


class Link(NamedTuple):
    """A tab or a column's heading, as the template draws it."""

    label: StrOrPromise
    href: str
    state: str = ""  # The value of `aria-current` or `aria-sort`.
    note: str = ""  # A tab's count, or a heading's CSS class.


def list_page(request: Request, listing: Listing, visible: Source) -> HttpResponseBase:
    """Answer with the list's page, with its rows alone for htmx, or with an export.

    `visible` is the rows that the reader may see. Pass a module-level function of `access`, such
    as a model's `visible_to`, to have the SQL for each tab's first page compiled once and shared.
    """
    access, asked = request.access, asked_in(request)
    inputs = listing.inputs or Inputs({})
    if inputs.problems:
        if "export" in asked:
            raise Invalid(inputs.problems[0].problem)
        visible = queryset_of(visible, access).none()
    narrowing = _narrowing(access, listing, visible, asked)
    chosen = Q(*(condition for key, condition in narrowing.items() if key != "q"))
    if "q" in narrowing:
        visible = queryset_of(visible, access).filter(narrowing["q"])

    tab_key = asked.get("tab", "")
    if tab_key not in listing.tabs:
        tab_key = listing.default_tab or next(iter(listing.tabs))
    tab = listing.tabs[tab_key]
    listing = replace(
        listing, columns=tab.columns or listing.columns, sort=tab.sort or listing.sort
    )
    sort = asked.get("sort", "")
    if sort.removeprefix("-") not in listing.sorts:
        sort = listing.sort
    order = Order(listing.sorts[sort.removeprefix("-")], descending=sort.startswith("-"))

    rows = Rows(visible, tab.rows, tab.annotations, chosen)
    if "export" in asked:
        sheet = listing.sheets.get(asked.get("part", ""), partial(_sheet, access, listing))
        return downloads.sheet(request, listing.name, sheet(rows.build(access), order))

    lookups = [column.lookup for column in listing.columns]
    # These are not tidied, since a position holds a stored value that must come back exactly.
    after, before = (request.GET.get(way, "").replace("\0", "") for way in ("after", "before"))
    page = page_of(access, rows, order, lookups, after=after, before=before, split=listing.split)
    sizes = _tab_sizes(access, rows, listing.tabs)
    bulk = _bulk_offers(access, listing.bulk)

    kept = {"tab": tab_key, **{key: asked[key] for key in narrowing}, **inputs.kept}
    if sort != listing.sort:
        kept["sort"] = sort

    def url(**changes: str) -> str:
        return "?" + urlencode({key: value for key, value in (kept | changes).items() if value})

    context = {
        **listing.context,
        "listing": listing,
        "kept": kept,
        "tab": tab,
        "tabs": [
            Link(each.label, url(tab=key, sort=""), "page" * (key == tab_key), sizes.get(key, ""))
            for key, each in listing.tabs.items()
        ],
        "filters": [
            (each, each.options(kept.get(each.key, "")))
            for each in listing.filters
            if len(each.choices) > 1
        ],
        "inputs": inputs,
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
    if listing.overview and page.rows and not page.before:
        context["overview"] = listing.overview(rows.build(access), url())
    if request.htmx and request.htmx.target == "list":
        return render(request, "components/list_rows.html", context)
    return render_page(request, listing.template, context)


def _narrowing(
    access: AccessContext, listing: Listing, visible: Source, asked: Mapping[str, str]
) -> dict[str, Q]:
    """Return the condition of the search and of each filter in use, by its key in the URL."""
    narrowing = {}
    if listing.search and asked.get("q"):
        narrowing["q"] = matching(queryset_of(visible, access).model, asked["q"], listing.search)
    for each in listing.filters:
        if value := asked.get(each.key):
            narrowing[each.key] = each.rows(value) if value in each.choices else Q(pk__in=[])
    return narrowing


def _tab_sizes(access: AccessContext, shown: Rows, tabs: Mapping[str, Tab]) -> dict[str, str]:
    """Return the size of each counted tab, as it is shown."""
    counted = {
        key: (
            Rows(shown.source, Q() if tab.count_conditions else tab.rows, chosen=shown.chosen),
            tab.count_conditions,
        )
        for key, tab in tabs.items()
        if tab.counted
    }
    if not counted:
        return {}
    if all(rows.is_reusable for rows, _parts in counted.values()):
        (sizes,) = _compiled_sizes(access, *counted.values()).values()
    else:
        sizes = _sizes(access, *counted.values()).get()
    return dict(zip(counted, counts.shown(sizes), strict=True))


def _sizes(access: AccessContext, *tabs: tuple[Rows, Parts | None]) -> QuerySet[Any, Any]:
    def in_parts(rows: QuerySet[Any], parts: Parts | None) -> counts.Counted:
        return [rows.filter(each) for each in parts(access)] if parts else rows

    return counts.sizes(in_parts(rows.build(access), parts) for rows, parts in tabs)


_compiled_sizes = shapes.statement(_sizes, plan_by_ids=True)


def _bulk_offers(access: AccessContext, codes: Sequence[str]) -> list[Offer]:
    """Return the bulk actions that the reader could take on at least some rows."""
    offers = (offer(access, code) for code in codes)
    return [
        each
        for each in offers
        if not each.refusal and grants_for(access, cast(BulkAction, each.action).each)
    ]


def _heading(column: Column, sort: str, url: Callable[..., str]) -> Link:
    if not column.sort:
        return Link(column.heading, "", note=column.style)
    state = {column.sort: "ascending", f"-{column.sort}": "descending"}.get(sort, "")
    next_sort = f"-{column.sort}" if state == "ascending" else column.sort
    return Link(column.heading, url(sort=next_sort), state, column.style)


def _sheet(
    access: AccessContext, listing: Listing, rows: QuerySet[Any], order: Order
) -> downloads.Sheet:
    """Return the list's columns for all these rows, to be read as they are exported."""
    columns = listing.columns
    lookups = [column.lookup for column in columns]
    values = order.sort(rows).values_list("pk", *lookups).iterator(EXPORT_CHUNK)
    chunks = iter(lambda: list(islice(values, EXPORT_CHUNK)), [])
    return downloads.Sheet(
        [column.heading for column in columns],
        (
            [column.exported(value, access) for column, value in zip(columns, row, strict=True)]
            for chunk in chunks
            for _pk, *row in corrected(chunk, columns, access)
        ),
    )
