import csv
import html
import io
import re
from decimal import Decimal
from urllib.parse import urlencode

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext
from python_calamine import CalamineWorkbook

from reviews.agreements.models import Review
from tests.support import make
from tests.support.desk import Desk, records_in, text
from workbench.authority.access import AccessContext
from workbench.authority.actors import HOST
from workbench.journal.models import Entry
from workbench.tables import csv_chunks
from workbench.ui import paging
from workbench.ui.columns import Column

LISTS = ["/reviews/?tab=open", "/agreements/?tab=all", "/deliveries/?tab=all", "/audit/?tab=all"]

pytestmark = pytest.mark.usefixtures("agency")


@pytest.fixture
def short_pages(monkeypatch):
    monkeypatch.setattr(paging, "PAGE_SIZE", 3)


def turn(desk, page, way):
    link = re.search(rf'rel="{way}" href="([^"]+)"', page.text)
    return link and desk.get(page.request["PATH_INFO"] + html.unescape(link[1]))


def walk(desk, page, way):
    pages = [page]
    while following := turn(desk, pages[-1], way):
        pages.append(following)
    return pages


def ids(pages):
    return [pk for page in pages for pk in records_in(page)]


def test_fifty_rows_take_no_more_queries_than_one():
    desk = Desk("regional")

    def measure(url):
        desk.get(url)
        with CaptureQueriesContext(connection) as sent:
            rows = len(records_in(desk.get(url)))
        return len(sent), rows

    make.notice(make.agreement(programme="relative-rate"))
    urls = [*LISTS[:3], "/audit/?action=review.approve"]
    few = [measure(url) for url in urls]
    for agreement in make.agreements(49, programme="relative-rate"):
        make.notice(agreement)
    assert [rows for _queries, rows in few] == [1] * 4
    for url, (for_one, _rows) in zip(urls, few, strict=True):
        queries, rows = measure(url)
        assert (0 < queries <= for_one, rows) == (True, 50), (url, queries, for_one)


@pytest.mark.parametrize("way", ["next", "prev"])
def test_paging_skips_and_repeats_nothing_when_a_row_leaves_mid_queue(short_pages, way):
    waiting = [make.submitted(agreement).pk for agreement in make.agreements(8)]
    desk = Desk("supervisor")
    start = desk.get("/reviews/?tab=approval")
    if way == "prev":
        start = walk(desk, start, "next")[-1]
    edge = records_in(start)[-1 if way == "next" else 0]
    Desk("supervisor2").do("review.approve", Review.objects.get(pk=edge))
    assert ids(walk(desk, start, way)[:: 1 if way == "next" else -1]) == waiting


@pytest.mark.parametrize("sort", ["amount", "-amount", "subject", "-subject"])
def test_a_sort_holds_across_pages_and_through_ties(short_pages, sort):
    made = [
        *make.agreements(4, monthly_amount="1000.00", subject="b ~ & = c"),
        *make.agreements(2, monthly_amount="90.00", subject="c"),
        *make.agreements(2, monthly_amount="200.00", subject="a"),
    ]
    made.sort(key=lambda a: a.monthly_amount if "amount" in sort else a.case.subject)
    desk = Desk("supervisor")
    pages = walk(desk, desk.get(f"/agreements/?sort={sort}"), "next")
    assert ids(pages) == [each.pk for each in made][:: -1 if "-" in sort else 1]
    assert ids(walk(desk, pages[-1], "prev")[::-1]) == ids(pages)


def test_names_sort_as_a_reader_expects_whatever_their_case_and_accents():
    made = [make.agreement(subject=name).pk for name in ("Adam", "de Vries", "Émile", "Zoë")]
    assert records_in(Desk("supervisor").get("/agreements/?sort=subject")) == made


def test_search_ignores_case_accents_and_word_order_and_has_no_wildcards():
    zoe = make.agreement(subject="Zoë Núñez", recipient="Renée 100% Sample").pk
    korean = make.agreement(subject="김하나").pk
    desk = Desk("supervisor")
    expected = {
        **{query: [zoe] for query in ("zoe", "NUNEZ zoë", "ZOE\u0308", "renee sam", "%")},
        "하나": [korean],
        **{query: [] for query in ("z_e", "zoe 하나", "\\", "\uff3f", "z\uff05e")},
    }
    found = {q: records_in(desk.get(f"/agreements/?{urlencode({'q': q})}")) for q in expected}
    assert found == expected


MANGLED = [
    *("tab=%00&sort=--due&q=%00", "q=%ff%fe", "q=%ED%A0%80", "q=%CC%81", "q=" + "a+" * 400),
    *("office=x", "office=" + "9" * 30, "kind=%27&state=%22&action=%3C", "export=pdf"),
    *("after=x", "after=~", "before=1~", "after=1~%00", "after=1~1&before=2~2"),
    *(f"after={'9' * 30}~{'9' * 30}", "after=1~2026-13-45", "after=%C2%B2~%C2%B2"),
    *(f"sort=amount&after=1~{amount}" for amount in ("NaN", "Infinity", "1e999999", "1e-99999")),
]


@pytest.mark.parametrize("url", LISTS)
def test_a_mangled_address_never_gives_a_server_error(url):
    make.notice()
    desk = Desk("regional")
    desk.client.raise_request_exception = False
    assert [query for query in MANGLED if desk.get(f"{url}&{query}").status_code >= 500] == []


def download(desk, form):
    return b"".join(desk.get(f"/agreements/?export={form}").streaming_content)


def test_an_export_keeps_text_as_text_and_amounts_as_numbers():
    make.agreement(reference="Núñez-1", subject="=1+1", monthly_amount="612.50")
    desk = Desk("supervisor")
    saved = download(desk, "csv")
    assert saved.startswith(b"\xef\xbb\xbf")
    _header, row = csv.reader(io.StringIO(saved.decode("utf-8-sig")))
    assert {"'=1+1", "Núñez-1", "612.50"} <= set(row)
    workbook = CalamineWorkbook.from_filelike(io.BytesIO(download(desk, "xlsx")))
    _header, row = workbook.get_sheet_by_index(0, load_merged_cells=False).to_python()
    assert {"=1+1", "Núñez-1", 612.5} <= set(row)


def test_a_negative_amount_is_exported_as_a_number():
    cell = Column("Amount", "amount").exported(Decimal("-25.00"), AccessContext.of(HOST))
    assert b"".join(csv_chunks(["Amount"], [[cell]], bom=False)) == b"Amount\r\n-25.00\r\n"


def test_an_export_holds_only_what_its_reader_may_see_and_is_journalled():
    own, hidden, elsewhere = *make.agreements(2), make.agreement(office="CEDAR")
    make.restrict(hidden, to=["supervisor2"])
    desk = Desk("supervisor")
    whole = b"".join(desk.get("/exports/agreements.csv").streaming_content)
    for saved in (download(desk, "csv").decode(), whole.decode()):
        assert [str(each) in saved for each in (own, hidden, elsewhere)] == [True, False, False]
    assert Entry.objects.filter(action="export", actor=desk.person).count() == 2


def test_markup_in_names_stays_text():
    markup = '<img src=x onerror="alert(1)">'
    agreement = make.agreement(reference=markup, subject=markup, recipient=markup)
    notice = make.notice(agreement, note=markup)
    desk = Desk("supervisor")
    search = f"/agreements/?{urlencode({'q': markup})}"
    for url in (*LISTS, search, agreement, agreement.caregiver, notice, make.review(agreement)):
        page = desk.get(url)
        assert markup in text(page), url
        assert "<img src=x" not in page.text, url
