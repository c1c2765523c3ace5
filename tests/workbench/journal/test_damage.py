"""Whatever the database's owner stores in an entry, its pages open and say that it is damaged."""

from datetime import UTC, datetime

import pytest
from django.db import connection

from tests.support import audit, make, seals
from tests.support.desk import Desk
from workbench.database import instants
from workbench.journal.models import Entry

pytestmark = pytest.mark.usefixtures("agency")

DAMAGED = "Damaged entry"
EDITS = [
    "detail = replace(detail, 'Caseworker', 'Forger') || ' '",
    "detail = '<not json'",
    "detail = '[1]'",
    """detail = '{"subject": 1, "after": [], "before": "Forger", "role": "x", "actor": {}}'""",
]


@pytest.fixture
def agreement():
    review = make.submitted()
    Desk("regional").do("review.approve", review)
    return audit.do("reinstate", audit.suspended(audit.do("correct_terms", review.agreement)))


def exported(desk, url, form="csv"):
    return str(audit.rows_in(desk.get(f"{url}?export={form}")))


@pytest.mark.parametrize("edit", EDITS)
def test_every_list_timeline_and_export_says_so_and_repeats_none_of_it(agreement, edit):
    desk, record = Desk("auditor"), agreement.get_absolute_url()
    with_exports = [
        *("/audit/", "/audit/authority/", "/audit/reports/approvals/", "/audit/reports/overrides/"),
        *(f"{record}why/", f"{record}as-of/"),
    ]

    def shown():
        pages = [desk.read(url) for url in (record, *with_exports)]
        return pages + [exported(desk, url) for url in with_exports]

    assert not any(DAMAGED in page or "is damaged" in page for page in shown())
    seals.as_owner(f"UPDATE journal_entry SET {edit}")
    for page in shown():
        assert DAMAGED in page or "history is damaged" in page
        assert "Forger" not in page


def test_the_rest_of_a_history_is_still_read_whichever_entry_is_damaged(agreement):
    desk, record = Desk("auditor"), agreement.get_absolute_url()
    last = Entry.objects.filter(action="agreement.reinstate").get()
    for entry in Entry.objects.filter(subject_type="agreement").exclude(pk=last.pk):
        edit = f"UPDATE journal_entry SET detail = %s WHERE id = {entry.pk}"
        seals.as_owner(edit % "'<' || detail")
        for page in (desk.read(f"{record}why/"), desk.read(f"{record}as-of/")):
            assert f"may be incomplete: Entry {entry.pk} " in page
        assert desk.read("/audit/").count(DAMAGED) == desk.read(record).count(DAMAGED) == 1
        assert "cannot be trusted" not in desk.read(last.get_absolute_url())
        seals.as_owner(edit % "substr(detail, 2)")


@pytest.mark.parametrize(
    "edit", ["at = 'infinity'", "at = '0001-01-01Z'", "at = '20000-01-01Z'", "subject_id = NULL"]
)
def test_so_does_an_entry_with_an_impossible_time_or_record(agreement, edit):
    entry, desk = Entry.objects.get(action="review.approve"), Desk("auditor")
    seals.as_owner(f"UPDATE journal_entry SET {edit} WHERE id = {entry.pk}")
    assert DAMAGED in desk.read("/audit/?action=review.approve")
    assert DAMAGED in desk.read(agreement.get_absolute_url())
    assert DAMAGED in exported(desk, "/audit/", "xlsx")
    assert "cannot be trusted" in desk.read(entry.get_absolute_url())
    assert desk.get("/audit/reports/approvals/").status_code == 200


@pytest.mark.parametrize(
    ("stored", "read"),
    [
        ("2027-01-04 12:30:00.0405-06", datetime(2027, 1, 4, 18, 30, 0, 40500, UTC)),
        ("-infinity", instants.FIRST),
        ("0044-03-15 12:00Z BC", instants.FIRST),
        ("9999-12-31 23:59Z", instants.LAST),
    ],
)
def test_an_instant_reads_exactly_or_as_the_nearest_end_of_the_calendar(stored, read):
    with connection.cursor() as cursor:
        cursor.execute("SELECT %s::timestamptz", [stored])
        assert cursor.fetchone() == (read,)
