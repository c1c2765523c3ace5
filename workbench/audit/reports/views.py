from typing import Any

from django.db.models import Q, QuerySet
from django.http import HttpResponse, HttpResponseBase
from django.shortcuts import render
from django.template.loader import render_to_string

from workbench.audit.reports.definitions import (
    REPORTS,
)
from workbench.authority.refusals import NotFound
from workbench.ui import charts
from workbench.ui.downloads import Sheet
from workbench.ui.filters import Inputs, asked_in
from workbench.ui.lists import Listing, Tab, list_page, office_filter
from workbench.ui.requests import Request

ROWS_UNFOLDED = 8


def reports(request: Request) -> HttpResponse:
    return render(request, "audit/reports.html")


def report(request: Request, slug: str) -> HttpResponseBase:
    if not (found := REPORTS.get(slug)):
        raise NotFound
    access, inputs = request.access, Inputs(asked_in(request))

    def overview(rows: QuerySet[Any], url: str) -> str:
        figures = found.figures(rows, access)
        context = {
            "figures": figures,
            "bars": charts.horizontal_bars(figures.chart),
            "first_rows": figures.table[:ROWS_UNFOLDED],
            "other_rows": figures.table[ROWS_UNFOLDED:],
            "here": url,
        }
        return render_to_string("audit/figures.html", context)

    def table(rows: QuerySet[Any], order: object) -> Sheet:
        figures = found.figures(rows.order_by(), access)
        return Sheet(figures.header, figures.table)

    listing = Listing(
        name=slug,
        title=found.title,
        route=found.route,
        columns=found.columns,
        sort=found.sort,
        tabs={"all": Tab(found.question, Q(), found.empty, annotations=found.annotations)},
        topics=found.topics,
        filters=[office_filter(access, found.office)],
        inputs=inputs,
        overview=overview,
        sheets={"figures": table},
        template="audit/list.html",
        context={"question": found.question},
    )
    return list_page(request, listing, found.rows(access, inputs))
