"""Pages are drawn in Korean, and any English on them must be somebody's data."""

import json
import re
from functools import cache

import pytest
from django.db import connection
from django.utils import translation

from tests import matrix
from tests.support import catalogs, make, snapshot
from tests.support.desk import Desk
from tests.support.english import WORD, english_in
from workbench.journal.models import Entry
from workbench.ui.history.entries import record_name, stored_text

matrix.load()

pytestmark = pytest.mark.usefixtures("agency")

# A file's columns have one name in every language.
COLUMNS = {"id, client, reference, payee, amount, currency, state", "reference, month, amount"}
FROM_SETTINGS = {"Agency ID", "binder", "holder"}
# The help names entries in Excel's menu, which Korean Excel leaves in English.
PRODUCT_NAMES = {"CSV(Macintosh)", "CSV(MS-DOS)"}
# In any other column, a lower-case word is a code, which a page must not show as it is.
NAMING = {"username", "name", "code", "caller", "actor", "payer_client"}


def leaves(value):
    if isinstance(value, dict | list):
        for each in value.values() if isinstance(value, dict) else value:
            yield from leaves(each)
    elif isinstance(value, str):
        yield value


def data():
    """What people typed. The workbench made up records' names and conditions' findings."""
    tables = (f"SELECT to_json(t)::text FROM {name} t" for name in snapshot.business(journal=False))
    with connection.cursor() as cursor:
        cursor.execute(" UNION ALL ".join(tables))
        rows = [json.loads(row) for (row,) in cursor.fetchall()]
    told = [entry.facts | {"subject": ""} for entry in Entry.objects.all()]
    rows = [row | {"findings": ""} for row in rows]
    texts = {leaf for leaf in leaves([*rows, *told]) if not re.fullmatch("[a-z_]*", leaf)}
    texts |= {str(row[column]) for row in rows for column in NAMING & row.keys()}
    # The policy's text is long, and its comments would excuse too much.
    lines = {line.strip() for text in texts if len(text) < 2000 for line in text.splitlines()}
    # A sentence of the workbench's own is not data, even where it is stored.
    typed = {line for line in lines - own_sentences() if WORD.search(line)}
    sample_address = {"1 Example Street"}  # It stands for what an office would type.
    return typed | COLUMNS | FROM_SETTINGS | PRODUCT_NAMES | sample_address


@cache
def own_sentences():
    return {each.id for each in catalogs.korean() if str(each.id).endswith(".")}


def in_korean(username):
    desk = Desk(username)
    desk.client.cookies["django_language"] = "ko"
    return desk


@pytest.mark.parametrize("name", sorted(matrix.PAGES))
def test_a_page_has_no_english_but_data(name):
    set_up, open_to = matrix.PAGES[name]
    page = in_korean(min(open_to)).get(set_up())
    if page["Content-Type"].startswith("text/html"):
        assert english_in(page.text, allowed=data()) == []


@pytest.mark.parametrize("code", sorted(matrix.ACTIONS))
def test_an_actions_form_and_result_have_no_english_but_data(code):
    set_up, allowed, _during_pause = matrix.ACTIONS[code]
    attempt, desk = set_up(), in_korean(min(allowed))
    form = desk.open(code, attempt.subject, rows=attempt.rows)
    result = desk.get(form.send(**attempt.answers).url, follow=True)
    assert english_in(form.page.text + result.text, allowed=data()) == []


def test_the_walk_finds_english_where_there_is_some():
    make.submitted()
    page = Desk("supervisor").get("/").text.replace('<html lang="en">', "")
    assert "Sign out" in english_in(page, allowed=data())


def test_names_that_were_stored_in_english_are_read_in_korean():
    reference = make.notice().case.reference

    history = in_korean("auditor").read("/audit/")

    assert f"{reference}의 갱신 심사" in history
    assert f"{reference}: 계속 지급" in history
    assert f"Renewal of {reference}" in Desk("auditor").read("/audit/")


def test_a_sentence_that_the_workbench_stored_is_read_in_korean():
    with translation.override("ko"):
        assert stored_text("Checked again, and unchanged.") == "다시 확인했으며 변경이 없습니다."
        assert stored_text("Checked by Zoë.") == "Checked by Zoë."


def test_a_record_is_named_from_its_type_and_id_and_never_from_its_stored_name():
    with translation.override("ko"):
        assert record_name("batch", 12, {"subject": "Batch 12"}) == "묶음 12"
        assert record_name("person", 12, {"subject": "Batch 12"}) == "Batch 12"
