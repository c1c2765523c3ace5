import pytest

from tests.support import cast
from tests.support.files import OPTIONS, sample
from workbench.demo.acting import import_rows


@pytest.fixture
def staffed(agency):
    """With the sample's staff too. Its offices are the cast's."""
    others = [row for row in sample("staff") if row["username"] not in cast.EVERYONE]
    import_rows("staff", others, OPTIONS)
