import pytest

from tests.support import holds


@pytest.fixture
def creator(agency):
    return holds.creator()


@pytest.fixture
def binder(agency):
    return holds.binder()
