"""Hints are a courtesy: no action depends on them."""

from contextlib import contextmanager

from django.db import connection

from tests.support import make
from tests.support.desk import Desk, records_in


@contextmanager
def failing_hints():
    """A function earlier on the search path takes the place of PostgreSQL's own."""
    with connection.cursor() as cursor:
        cursor.execute(
            """CREATE FUNCTION public.pg_notify(text, text) RETURNS void LANGUAGE plpgsql
                AS $$ BEGIN RAISE EXCEPTION 'The queue of notifications is full'; END $$;
            SET search_path = public, pg_catalog"""
        )
        try:
            yield
        finally:
            cursor.execute("DROP FUNCTION public.pg_notify; RESET search_path")


def test_an_action_commits_and_shows_when_no_page_can_be_told(agency, caplog):
    review, desk = make.submitted(), Desk("supervisor")
    form = desk.open("review.approve", review)
    assert records_in(desk.get("/reviews/?tab=approval")) == [review.pk]

    with failing_hints():
        assert form.send().status_code == 302

    assert "open pages were not told" in caplog.text
    assert records_in(desk.get("/reviews/?tab=approval")) == []
