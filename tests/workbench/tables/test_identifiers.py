import pytest
from django.core.exceptions import ValidationError
from django.db import connection
from hypothesis import given
from hypothesis import strategies as st

from workbench.tables.identifiers import (
    CleanIdentifier,
    IdentifierKey,
    check_identifier,
    clean_email,
    clean_identifier,
    email_key,
    identifier_key,
)

SPELLINGS = [
    "AB\u200b-1",
    "AB\u20111",
    "AB\u20131",
    "AB\u22121",
    "\ufeffAB-\u00ad1\u200e",
    "A\u200dB-1\ufe0f",
    "\uff21\uff22\uff0d\uff11",
    "\u00a0AB-1\u3164",
]


@pytest.mark.parametrize("typed", SPELLINGS)
def test_what_looks_the_same_is_stored_the_same(typed):
    assert clean_identifier(typed) == "AB-1"


@pytest.mark.parametrize("typed", [*SPELLINGS, "ab-1", "\u0410\u0412-1"])
def test_spellings_of_one_identifier_have_one_key(typed):
    assert identifier_key(typed) == identifier_key("AB-1")


@pytest.mark.parametrize("other", ["AB1", "AB-01", "AB 1", "ÄB-1"])
def test_identifiers_that_look_different_stay_different(other):
    assert identifier_key(other) != identifier_key("AB-1")


@given(st.text())
def test_cleaning_twice_changes_nothing_more(text):
    assert clean_identifier(clean_identifier(text)) == clean_identifier(text)


def test_an_email_address_loses_what_cannot_be_seen():
    assert clean_email("\ufeffJo\uff20exam\u200bple.org ") == "Jo@example.org"
    assert email_key("Jo@EXAM\u200bPLE.org") == "jo@example.org"


@pytest.mark.parametrize(
    "text", ["N/A", "n.a.", "(none)", "TBD", "-", "?", "000-00", "xxx", "없음"]
)
def test_a_placeholder_is_no_id(text):
    with pytest.raises(ValidationError, match="placeholder"):
        check_identifier(text)


@pytest.mark.parametrize("text", ["-55", "+55", "=A1", "@55", "\u221255", "\u200b=1", "'-55"])
def test_a_formula_is_no_id(text):
    with pytest.raises(ValidationError, match="formula"):
        check_identifier(text)


@pytest.mark.parametrize("text", ["NA-1", "007", "X1", "5-5", "가-1"])
def test_an_ordinary_id_passes(text):
    check_identifier(text)


def test_the_database_and_python_agree_on_every_spelling(agency):
    texts = [f"a{chr(code)}b" for code in range(1, 0x3400)] + [*SPELLINGS, " a  b ", "\u0430\u0432"]
    clean = CleanIdentifier.template % {"expressions": "typed"}
    key = IdentifierKey.template % {"expressions": "typed"}
    with connection.cursor() as cursor:
        cursor.execute(f"SELECT typed, {clean}, {key} FROM unnest(%s::text[]) typed", [texts])
        differing = [
            typed
            for typed, *found in cursor.fetchall()
            if found != [clean_identifier(typed), identifier_key(typed)]
        ]
    assert differing == []
