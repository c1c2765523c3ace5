import pytest

from tests.support.accounts import configure, running_provider


@pytest.fixture
def provider(agency, monkeypatch):
    monkeypatch.setenv("AUTHLIB_INSECURE_TRANSPORT", "1")  # The provider's, for plain loopback.
    with running_provider() as running:
        configure(running.url)
        yield running
