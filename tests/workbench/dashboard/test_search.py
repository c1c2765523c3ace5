from urllib.parse import urlencode

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext
from playwright.sync_api import expect

from tests.support import cast, make
from tests.support.browser import assert_accessible
from tests.support.desk import Desk, records_in, text
from workbench.database import search

pytestmark = pytest.mark.usefixtures("agency")

FINDS = {
    "Zoë Núñez": ["zoe", "NUNEZ zoë", "ZOE\u0308", "  zoe \u00a0 nun ", "\uff5a\uff4f\uff45", "zo"],
    "Eun-ji O\u2019Test": ["eunji", "eun ji", "Eun\u2011ji", "o'test", "otest"],
    "Łukasz Strauß": ["lukasz", "STRAUSS", "łukasz strauß"],
    "Οδυσσέας Иванов": ["ΟΔΥΣΣΕΑΣ", "иванов"],
    "Ka\u02bbiulani Ke\u02bbala": ["Kaiulani", "ka'iulani", "Ke\u2018ala", "ka`iulani"],
    "Tom D\u00b4Arcy": ["D'Arcy", "darcy", "d\u00b4arcy", "D\u02bcArcy"],
    "\u0623\u062d\u0645\u062f \u0645\u064f\u062d\u064e\u0645\u064e\u0651\u062f": [
        "\u0645\u062d\u0645\u062f",
        "\u0627\u062d\u0645\u0640\u062f",
    ],
    "\u05e9\u05b8\u05c2\u05e8\u05b8\u05d4": ["\u05e9\u05e8\u05d4"],
    "Abel Adams": ["Adams, Abel", "Adams,Abel", '"Abel Adams"', "Adams - Abel", "(Adams) A."],
    "Mary Ann Sæ\u00adther": ["Mary-Ann", "saether"],
    "김 하나": ["김하나", "김 하나", "하나", "김", "김하"],
    "이서준": ["이", "이 서준", "서준"],
    "Al 100% a_b": ["%", "100%", "a_b", "_", "al 10"],
}
FIND_NOTHING = ["z_e", "z%e", "\\", "oe", "zoe 하나", "'; --x", "준이", "-", "'", ", -", "\u0301"]


def ask(desk, typed, at="/search/"):
    return desk.get(f"{at}?{urlencode({'q': typed})}")


def agreements_in(page):
    return records_in(page)[: page.text.count('href="/agreements/') - 1]


@pytest.mark.parametrize("few", [search.MAX_IDS, 0], ids=["by the index", "as a common word"])
def test_text_is_found_as_people_type_it_and_nothing_else_is(monkeypatch, few):
    monkeypatch.setattr(search, "MAX_IDS", few)
    made = {name: make.agreement(subject=name, recipient="Carer").pk for name in FINDS}
    expected = {typed: [made[name]] for name, ways in FINDS.items() for typed in ways}
    expected |= {typed: [] for typed in FIND_NOTHING}
    desk = Desk("supervisor")
    assert {typed: agreements_in(ask(desk, typed)) for typed in expected} == expected


def test_a_caregiver_finds_their_agreement_review_notice_and_themselves():
    notice, other = make.notice(), make.notice()
    desk, address = Desk("supervisor"), notice.recipient.address
    assert address != other.recipient.address

    page = ask(desk, address.upper())

    assert records_in(page) == [notice.case_id, notice.recipient_id, notice.pk]
    queue = desk.get("/reviews/", data={"tab": "done", "q": address})
    assert records_in(queue) == [notice.case.agreement.reviews.earliest("pk").pk]
    assert records_in(ask(desk, address.replace("@", "@not."))) == []


def test_an_exact_reference_goes_to_its_record_only_for_those_who_may_see_it():
    agreement = make.agreement()
    reference = agreement.case.reference
    assert ask(Desk("caseworker"), f" {reference.lower()} ").url == agreement.get_absolute_url()
    pasted = reference.replace("-", "\u200b\u2011")
    assert ask(Desk("caseworker"), pasted).url == agreement.get_absolute_url()
    make.restrict(agreement, to=["supervisor"])
    assert ask(Desk("supervisor"), reference).status_code == 302
    for username in ("caseworker", "outsider", "admin"):
        hidden, unknown = (text(ask(Desk(username), typed)) for typed in (reference, "NO-1"))
        assert hidden == unknown.replace("NO-1", reference)


def test_many_results_show_the_newest_and_lead_to_the_list_in_as_many_queries():
    desk, counts = Desk("supervisor"), []
    made = [make.agreement(subject="Wren Sample")]
    ask(desk, "wren")
    for more in (0, 8):
        made += [make.agreement(subject="Wren Sample") for _ in range(more)]
        with CaptureQueriesContext(connection) as queries:
            page = ask(desk, "wren")
        counts.append(len(queries))
        assert ('href="/agreements/?q=wren"' in page.text) == bool(more)
    assert records_in(page) == [each.pk for each in reversed(made[1:])]
    assert counts[0] == counts[1]


@pytest.mark.parametrize("typed", ["", " ", "\0", "-", "\u0301", "@", "a " * 400, "<script>x"])
def test_odd_text_gets_a_page(typed):
    make.notice()
    page = ask(Desk("supervisor"), typed)
    assert page.status_code == 200
    assert "<script>x" not in page.text


@pytest.mark.parametrize("typed", ["wren", "zo", "하나", "이", "A-1001", "someone@example.org"])
def test_the_index_can_narrow_down_short_and_korean_words_too(typed):
    for name in ("Nobody Here", "박지민"):
        make.agreement(subject=name, recipient=name, reference=f"B-{len(name)}")
    with CaptureQueriesContext(connection) as queries:
        ask(Desk("supervisor"), typed)
    probes = [each["sql"] for each in queries if " LIKE " in (each["sql"] or "")]
    assert len(probes) == 2
    with connection.cursor() as cursor:
        cursor.execute("VACUUM authority_case, deliveries_recipient")  # Of earlier tests' rows.
    with make.past_the_guards(), connection.cursor() as cursor:
        cursor.execute("SET LOCAL enable_seqscan = off")
        for probe in probes:
            cursor.execute(f"EXPLAIN (ANALYZE, COSTS OFF, TIMING OFF) {probe}")
            assert "_search (actual rows=0" in str(cursor.fetchall())


def test_the_slash_key_reaches_the_box_unless_the_page_has_its_own(processes, window):
    notice = make.notice()
    page = window(processes.serve("web"), "supervisor")
    page.keyboard.press("/")
    page.keyboard.type(notice.recipient.name)
    page.keyboard.press("Enter")
    expect(page.get_by_role("heading", level=2, name="Notices")).to_be_visible()
    assert_accessible(page)

    page.goto("/agreements/")
    page.keyboard.press("/")
    expect(page.locator("main [name=q]")).to_be_focused()
    assert_accessible(page)


def test_staff_are_found_by_those_who_see_them():
    person = cast.person("outsider")
    assert records_in(ask(Desk("admin"), person.email)) == [person.pk]
    assert records_in(ask(Desk("supervisor"), person.email)) == []
