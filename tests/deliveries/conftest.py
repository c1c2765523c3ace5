import ssl

import pytest
import trustme

from tests.support.telegram import TelegramServer
from tests.support.webhooks import Partner


@pytest.fixture
def telegram(settings):
    with TelegramServer() as server:
        settings.TELEGRAM_URL, settings.TELEGRAM_TOKEN = server.url, server.token
        yield server


@pytest.fixture
def partner(settings):
    with Partner() as server:
        settings.WEBHOOKS = {"partner": server.setting()}
        yield server


@pytest.fixture
def certified(monkeypatch, tmp_path):
    """Makes a server's TLS context, for a name and from an authority that may be the wrong ones."""
    trusted = trustme.CA()
    trusted.cert_pem.write_to_path(tmp_path / "ca.pem")
    monkeypatch.setenv("SSL_CERT_FILE", str(tmp_path / "ca.pem"))

    def context(name="127.0.0.1", *, is_trusted=True):
        tls = ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
        (trusted if is_trusted else trustme.CA()).issue_cert(name).configure_cert(tls)
        return tls

    return context
