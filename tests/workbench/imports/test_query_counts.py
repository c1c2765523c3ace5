import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext

from tests.support import make


@pytest.mark.usefixtures("agency")
def test_importing_fifty_agreements_takes_as_many_statements_as_importing_two():
    def statements(rows):
        with CaptureQueriesContext(connection) as queries:
            make.agreements(rows)
        return len(queries)

    statements(1)  # Fills the caches.
    assert statements(50) == statements(2)
