"""Settings are only read here: nothing is connected to."""

import pytest
from django.core.exceptions import ImproperlyConfigured

from tests.support.webhooks import SECRET
from workbench.config import providers


@pytest.mark.parametrize(
    ("url", "port", "starttls", "implicit"),
    [
        ("smtp://mail.example.org", 25, False, False),
        ("smtp://us:pw@mail.example.org", 25, True, False),
        ("smtp://us:pw@127.0.0.1:2525", 2525, False, False),
        ("smtp+tls://mail.example.org", 587, True, False),
        ("smtp+ssl://mail.example.org", 465, False, True),
        ("smtps://mail.example.org", 465, False, True),
        ("smtps://mail.example.org:587", 587, True, False),
    ],
)
def test_a_password_never_leaves_the_machine_in_clear(monkeypatch, url, port, starttls, implicit):
    monkeypatch.setenv("EMAIL_URL", url)
    read = providers.email()
    assert (read["EMAIL_PORT"], read["EMAIL_USE_TLS"], read["EMAIL_USE_SSL"]) == (
        port,
        starttls,
        implicit,
    )


@pytest.mark.parametrize(
    ("name", "value", "read"),
    [
        ("EMAIL_URL", "smtp://us:hush@mail.example.org:abc", providers.email),
        ("EMAIL_URL", "smtp://us:hush@mail.example.org?EMAIL_USE_TLS=1", providers.email),
        ("EMAIL_URL", "hush", providers.email),
        ("WORKBENCH_FROM_EMAIL", "hush", providers.from_email),
        ("WORKBENCH_FROM_EMAIL", "hush@example.org\nBcc: x@example.org", providers.from_email),
        ("WORKBENCH_TELEGRAM_TOKEN", "123:hush/../x", providers.telegram_token),
        ("WORKBENCH_WEBHOOK_A_URL", "http://example.org/hush", providers.webhooks),
        ("WORKBENCH_WEBHOOK_A_SECRET", "whsec_hush", providers.webhooks),
    ],
)
def test_a_bad_setting_is_named_and_its_value_is_not(monkeypatch, name, value, read):
    monkeypatch.setenv("WORKBENCH_WEBHOOK_A_URL", "https://example.org/hook")
    monkeypatch.setenv("WORKBENCH_WEBHOOK_A_SECRET", SECRET)
    read()
    monkeypatch.setenv(name, value)
    with pytest.raises(ImproperlyConfigured, match=name) as refusal:
        read()
    assert "hush" not in str(refusal.value)
