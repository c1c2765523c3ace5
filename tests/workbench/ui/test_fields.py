"""What the shared fields make of values as people type and paste them, and the limits on size."""

from datetime import date

import pytest
from django.core.exceptions import ValidationError

from tests.support import cast, make
from tests.support.answers import DONE, answer
from tests.support.desk import Desk, action_url, records_in, text
from workbench.authority.bulk import MOST_ROWS
from workbench.forms.fields import CountField, DayField, MonthField, NoteField, tidy
from workbench.journal.models import Entry

REFUSED = object()


@pytest.mark.parametrize(
    ("field", "typed", "meant"),
    [
        (DayField, "\u200b\uff12\uff10\uff12\uff17\uff0d01-02\xa0", date(2027, 1, 2)),
        *((DayField, day, REFUSED) for day in ("01/02/2027", "2027-02-30", "20277-01-02")),
        *((DayField, day, REFUSED) for day in ("0027-01-02", "1899-12-31", "2200-01-01")),
        (MonthField, " 2027-01", date(2027, 1, 1)),
        (MonthField, "9999-12", REFUSED),
        *((CountField, count, 1234) for count in ("1,234", "1\u202f234", "\uff11234 ")),
        *((CountField, count, REFUSED) for count in ("1.000", "1,2", "1_0", "1e3", "9" * 5000)),
        (NoteField, "\u200b \r\n", REFUSED),
        (NoteField, "\ufeffOne\r\n\ttwo 👩\u200d👧 ", "One\n\ttwo 👩\u200d👧"),
    ],
    ids=lambda value: ascii(value)[:24] if isinstance(value, str) else "",
)
def test_a_value_is_read_as_it_was_meant_or_else_refused(field, typed, meant):
    if meant is REFUSED:
        with pytest.raises(ValidationError):
            field().clean(typed)
    else:
        assert field().clean(typed) == meant


def test_lines_that_look_the_same_become_the_same():
    assert tidy("\ufeffZoe\u0308\xa0Sam\xadple A-\u200b1\t") == "Zoë Sample A-1"


def test_a_pasted_reference_is_found(agency):
    agreement = make.agreement()
    pasted = "\u200b" + "\u200b".join(agreement.case.reference) + "\xa0"
    assert records_in(Desk("supervisor").get("/agreements/", data={"q": pasted})) == [agreement.pk]


def test_a_note_is_taken_whole_up_to_its_limit_and_kept_when_it_is_refused(agency):
    form = Desk("supervisor").open("review.return", make.submitted())
    longest = "😀\r\n" * 1999 + "ab"  # A line break is one character, though it is sent as two.

    refused = form.send(reason=f"{longest}c")
    assert answer(refused) == (422, "invalid")
    assert f"{longest}c" in refused.text

    assert answer(form.send(reason=longest)) == DONE
    assert Entry.objects.get(action="review.return").facts["reason"] == longest.replace("\r", "")


@pytest.mark.parametrize("answers", [{"reason": "a" * 3_000_000}, {"more": ["1"] * 1000}], ids=len)
def test_a_request_past_the_limits_says_that_it_is_too_large_and_spends_nothing(agency, answers):
    form = Desk("supervisor").open("review.return", make.submitted())
    refused = form.send(**{"reason": "Unsigned"} | answers)
    assert (refused.status_code, "too large" in text(refused)) == (413, True)
    assert "2.5 MB of text, 1,000 answers and 100 files" in text(refused)
    assert answer(form.send(reason="Unsigned", more=["1"] * 990)) == DONE


def test_a_bulk_action_takes_its_most_rows_and_no_more(agency):
    *rows, extra = make.agreements(MOST_ROWS + 1)
    desk, code = Desk("supervisor"), "agreement.assign_many"

    refused = desk.get(action_url(code), data={"ids": [row.pk for row in (*rows, extra)]})
    assert (refused.status_code, "at most 500 rows" in text(refused)) == (422, True)
    assert "500 of 500" in desk.do(code, rows=rows, owner=cast.person("caseworker2").pk)
