import gc
import pkgutil
import sys
from functools import cache
from importlib import import_module

import pytest
from django.db import connection
from django.test import Client
from django.utils import translation
from django.utils.translation import trans_real

from tests import matrix
from tests.support import make, snapshot
from tests.support.desk import Desk, text

for module in pkgutil.iter_modules(matrix.__path__):
    if not module.name.startswith("test_"):
        import_module(f"tests.matrix.{module.name}")

KOREAN = {"Accept-Language": "ko-KR,ko;q=0.9,en;q=0.8"}
MARK = "※"
PACKAGES = ("workbench.", "deliveries.", "reviews.", "cutover.")


def in_korean(username):
    desk = Desk(username)
    desk.client.post("/accounts/language/", {"language": "ko"})
    return desk


@cache
def cached_functions(modules_loaded):
    """Return the product's cached functions. The argument makes it look again after an import."""
    gc.unfreeze()  # The collector does not list frozen objects.
    found = (each for each in gc.get_objects() if type(each) is type(cached_functions))
    return [each for each in found if str(each.__module__).startswith(PACKAGES)]


@pytest.fixture
def forgetting():
    """Some translated text is kept for the life of a process, and later tests must not meet it."""
    misses = {each: each.cache_info().misses for each in cached_functions(len(sys.modules))}
    yield
    for each in cached_functions(len(sys.modules)):
        if each.cache_info().misses != misses.get(each):
            each.cache_clear()


@pytest.fixture
def marked_korean(monkeypatch, forgetting):
    """Every text is translated, whatever the catalogue holds today, and can be told by a mark."""
    korean = trans_real.translation("ko")
    monkeypatch.setattr(korean, "gettext", lambda message: message + MARK)
    monkeypatch.setattr(korean, "ngettext", lambda one, many, number: many + MARK)


def tables_holding(pattern):
    with connection.cursor() as cursor:
        cursor.execute(
            " UNION ".join(
                f"SELECT '{table}' FROM {table} t WHERE t::text ~ %(pattern)s"
                for table in snapshot.business()
            ),
            {"pattern": pattern},
        )
        return [table for (table,) in cursor.fetchall()]


@pytest.mark.parametrize(
    ("asked", "language", "words"),
    [(KOREAN, "ko", "로그인"), ({"Accept-Language": "fr"}, "en", "Sign in"), ({}, "en", "Sign in")],
)
def test_the_browsers_language_is_used_if_there_is_a_catalogue(agency, asked, language, words):
    page = Client().get("/accounts/login/", headers=asked)
    assert f'<html lang="{language}">' in page.text
    assert words in text(page)


def test_the_switch_beats_the_browser_returns_to_the_page_and_works_during_a_pause(agency):
    make.pause()
    desk = Desk("supervisor")
    page = desk.get("/reviews/?tab=overdue", headers=KOREAN)
    assert 'name="next" value="/reviews/?tab=overdue"' in page.text
    assert 'name="language" value="en" lang="en">English<' in page.text
    before = snapshot.business()

    chosen = {"language": "en", "next": "/reviews/?tab=overdue"}
    assert desk.client.post("/accounts/language/", chosen).url == "/reviews/?tab=overdue"

    assert "The workbench is paused." in text(desk.get("/", headers=KOREAN))
    assert snapshot.business() == before


def test_the_switch_leads_nowhere_else_and_ignores_an_unknown_language(agency):
    client = Client()
    answer = client.post("/accounts/language/", {"language": "xx", "next": "//example.org/"})
    assert answer.url == "/"
    assert '<html lang="en">' in client.get("/accounts/login/").text


def test_one_readers_language_never_reaches_the_next(agency, marked_korean):
    make.submitted()
    english, korean = Desk("supervisor"), in_korean("supervisor")
    for url in ("/", "/agreements/", "/reviews/?tab=approval", "/audit/"):
        translated = korean.read(url)
        assert translation.get_language() == "en"
        assert MARK in translated
        assert MARK not in english.read(url)
        assert "년" not in english.read(url)


def test_an_export_that_is_made_to_be_imported_is_the_same_in_any_language(agency, marked_korean):
    make.agreement()
    desks = Desk("auditor"), in_korean("auditor")
    english, korean = (b"".join(desk.get("/exports/agreements.csv")) for desk in desks)
    assert english == korean


@pytest.mark.parametrize("code", sorted(matrix.ACTIONS))
def test_what_an_action_stores_does_not_depend_on_who_clicked(agency, marked_korean, code):
    set_up, allowed, _during_pause = matrix.ACTIONS[code]
    attempt = set_up()
    form = in_korean(min(allowed)).open(code, attempt.subject, rows=attempt.rows)
    assert MARK in form.page.text

    assert form.send(**attempt.answers).status_code == 302

    assert tables_holding(rf"{MARK}|\d{{4}}(년|\. \d+\. )") == []
