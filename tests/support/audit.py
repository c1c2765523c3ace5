"""Histories for the auditor to read, and the files that they export."""

import csv
import html
import io
import re

from python_calamine import CalamineWorkbook

from tests.support import cast, lifecycle, make
from tests.support.desk import records_in
from workbench.demo.acting import act


def do(name, agreement, *, by="state.lead", **answers):
    code = f"agreement.{name}"
    act(cast.person(by), code, lifecycle.fresh(agreement), **lifecycle.answers_to(code) | answers)
    return lifecycle.fresh(agreement)


def suspended(of=None, **answers):
    return do("suspend", of or make.agreement(renewal_due=make.day(-5)), **answers)


def pages(desk, url, way="next"):
    """The ids on each page, from this one to the end."""
    page = desk.get(url)
    assert page.status_code == 200
    link = re.search(rf'rel="{way}" href="([^"]+)"', page.text)
    rest = pages(desk, url.partition("?")[0] + html.unescape(link[1]), way) if link else []
    return [records_in(page), *rest]


def rows_in(response):
    """An export's rows in either form, by heading."""
    assert response.status_code == 200
    file = io.BytesIO(b"".join(response))
    if "csv" in response["Content-Type"]:
        return list(csv.DictReader(io.TextIOWrapper(file, "utf-8-sig", newline="")))
    header, *rows = (
        CalamineWorkbook.from_filelike(file)
        .get_sheet_by_index(0, load_merged_cells=False)
        .to_python()
    )
    return [dict(zip(header, row, strict=True)) for row in rows]
