import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext

from workbench.database import prepared

pytestmark = pytest.mark.usefixtures("agency")


def test_execute_wrappers_see_a_prepared_statement():
    seen = []

    def note(execute, sql, *rest):
        seen.append(sql)
        return execute(sql, *rest)

    with connection.execute_wrapper(note):
        assert prepared.run("SELECT %s + 1", [1]) == [(2,)]

    assert seen == ["SELECT %s + 1"]


@pytest.mark.parametrize(("prepare", "plans"), [(True, 1), (False, 0)])
def test_a_plan_is_kept_only_if_asked_for(prepare, plans):
    prepared.run(f"SELECT %s AS kept_{plans}", [1], prepare=prepare)

    kept = "SELECT count(*) FROM pg_prepared_statements WHERE statement = %s"
    assert prepared.run(kept, [f"SELECT $1 AS kept_{plans}"]) == [(plans,)]


def test_the_query_log_has_the_text_of_a_statement_whose_plan_is_kept():
    prepared.run("SELECT %s AS logged", [1])

    with CaptureQueriesContext(connection) as log:
        prepared.run("SELECT %s AS logged", [1])

    assert [query["sql"] for query in log] == ["SELECT $1 AS logged"]
