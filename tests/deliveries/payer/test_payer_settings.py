"""Settings are only read here: nothing is connected to."""

import pytest
from django.core.exceptions import ImproperlyConfigured

from tests.support.payer import KEYS, setting, variables
from workbench.config import providers

URL = "https://payer.example.org"


@pytest.fixture(autouse=True)
def whole(monkeypatch):
    for name, value in variables(f"{URL}/api/v2/").items():
        monkeypatch.setenv(name, value)


def test_a_key_may_be_in_a_file(monkeypatch, tmp_path):
    for client, part in (("holder", "HOLD"), ("binder", "BIND")):
        (tmp_path / client).write_text(KEYS[client])
        monkeypatch.setenv(f"WORKBENCH_PAYER_{part}_KEY", str(tmp_path / client))
    assert providers.payer() == setting(URL)


@pytest.mark.parametrize(
    ("part", "value"),
    [
        ("URL", "http://hush.example.org"),
        ("URL", "https://us:hush@payer.example.org"),
        ("ID", ""),
        ("BIND_CLIENT", "holder"),
        ("HOLD_KEY", "hush.pem"),
        ("BIND_KEY", "-----BEGIN hush"),
    ],
)
def test_a_bad_setting_is_named_and_its_value_is_not(monkeypatch, part, value):
    assert providers.payer()
    monkeypatch.setenv(f"WORKBENCH_PAYER_{part}", value)
    with pytest.raises(ImproperlyConfigured, match=f"WORKBENCH_PAYER_{part}") as refusal:
        providers.payer()
    assert "hush" not in str(refusal.value)
