"""No form and no query string misreads bad input, or answers it with a server error."""

import re
from datetime import date, datetime

import pytest
from django import forms
from django.utils.datastructures import MultiValueDict

from tests import matrix
from tests.matrix.test_matrix import forced_form, fresh
from tests.support import crawl
from tests.support.desk import Desk
from workbench.authority.access import AccessContext
from workbench.authority.actions import ACTIONS
from workbench.authority.actors import Actor

pytestmark = pytest.mark.usefixtures("agency")

JUNK = ["a\0b", "9" * 40, "²", "NaN", "0001-01-01", "9999-12-31", "%s {0} \\"]
QUERY = ("q", "tab", "sort", "after", "before", "office", "state", "ids", "older", "back")
FULL_WIDTH = {digit: digit + 0xFEE0 for digit in b"0123456789"}
TYPED_IN = forms.TextInput | forms.EmailInput | forms.Textarea


def require_pasting_to_change_nothing(code, attempt, desk):
    access, subject = AccessContext.of(Actor.of(desk.person)), fresh(attempt.subject)

    def read(name, *typed):
        data = MultiValueDict({name: list(typed)})
        form = ACTIONS[code].form(data, access=access, subject=subject)
        return form.errors.get(name) or form.cleaned_data.get(name)

    for name, field in ACTIONS[code].form(access=access, subject=subject).fields.items():
        assert "maxlength" not in field.widget.attrs, name
        if not isinstance(field.widget, TYPED_IN) or not getattr(field, "strip", True):
            continue
        answer = attempt.answers.get(name, "")
        typed = str(answer)
        if isinstance(answer, date | int) and not isinstance(answer, datetime):
            typed = typed.translate(FULL_WIDTH)
        assert read(name, f"\ufeff\xa0{typed} \u200b\r\n") == read(name, str(answer)), name
        assert "answered twice" in str(read(name, "1", "2")), name


@pytest.mark.parametrize("code", sorted(c for c in matrix.ACTIONS if ACTIONS[c].form.base_fields))
def test_any_field_ignores_what_pasting_adds_and_refuses_junk_or_takes_it_as_text(code):
    set_up, allowed, _during_pause = matrix.ACTIONS[code]
    attempt, desk = set_up(), Desk(min(allowed))
    require_pasting_to_change_nothing(code, attempt, desk)
    fields = ACTIONS[code].form.base_fields
    # Free text comes last, since it is taken and the action may then be over.
    for name in sorted(fields, key=lambda name: hasattr(fields[name], "strip")):
        form = forced_form(desk, code, attempt)
        for junk in JUNK:
            status = form.send(**attempt.answers | {name: junk}).status_code
            assert status < 500, (name, junk)
            if status != 422:
                break


@pytest.mark.parametrize("name", sorted(matrix.PAGES))
def test_junk_in_a_query_string_is_ignored_or_refused(name):
    set_up, open_to = matrix.PAGES[name]
    url, desk = set_up().partition("?")[0], Desk(min(open_to))
    for junk in JUNK[:3]:
        assert desk.get(url, data=dict.fromkeys(QUERY, junk)).status_code < 500, junk
    assert desk.get(re.sub(r"/\d+/", f"/{'9' * 30}/", url)).status_code < 500
    # One at a time, since a typed filter that is refused keeps the others from being used.
    for key in typed_filters(desk.get(url)):
        for junk in JUNK:
            assert desk.get(url, data={key: junk}).status_code < 500, (key, junk)


def typed_filters(page):
    found = re.findall(r'<form class="filters.*?</form>', crawl.readable(page), re.S)
    return set(re.findall(r'<input [^>]*name="(\w+)"', "".join(found))) - set(QUERY)
