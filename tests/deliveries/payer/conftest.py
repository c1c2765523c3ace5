import pytest

from tests.support.other_payer import installed
from tests.support.payer import payer_server


@pytest.fixture
def payer(agency):
    with payer_server() as server:
        yield server


@pytest.fixture
def other_payer(processes):
    with installed(processes) as other:
        yield other
