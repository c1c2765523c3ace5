import pytest
from django.conf import settings
from django.core.exceptions import ImproperlyConfigured

from tests.support import accounts
from tests.support.processes import free_port
from workbench.accounts.preflight import probe
from workbench.config import providers

GOOD = {
    "WORKBENCH_OIDC_ISSUER": "https://id.example.org/agency/.well-known/openid-configuration",
    "WORKBENCH_OIDC_CLIENT_ID": "workbench",
    "WORKBENCH_OIDC_CLIENT_SECRET": "hush",
    "WORKBENCH_REQUIRE": "OIDC, totp",
}


@pytest.mark.parametrize(
    ("changes", "told"),
    [
        ({"WORKBENCH_OIDC_CLIENT_ID": ""}, "also needs WORKBENCH_OIDC_CLIENT_ID"),
        ({"WORKBENCH_OIDC_ISSUER": "http://id.example.org"}, "must use https"),
        ({"WORKBENCH_OIDC_ISSUER": "https://a:hush@id.example.org"}, "must look like"),
        ({"WORKBENCH_REQUIRE": "mfa"}, "must be oidc, totp"),
        (dict.fromkeys(providers.OIDC_VARIABLES, ""), "WORKBENCH_REQUIRE=oidc needs"),
    ],
)
def test_a_setting_that_would_weaken_or_break_sign_in_is_named(monkeypatch, changes, told):
    for name, value in GOOD.items():
        monkeypatch.setenv(name, value)
    assert providers.single_sign_on()["issuer"] == "https://id.example.org/agency"
    assert providers.sign_in_requirements() == {"oidc", "totp"}
    for name, value in changes.items():
        monkeypatch.setenv(name, value)
    with pytest.raises(ImproperlyConfigured, match=told) as raised:
        providers.sign_in_requirements()
    assert "hush" not in str(raised.value)


def faults():
    return " ".join(sentence for passed, sentence in probe() if not passed)


def test_preflight_asks_the_provider_and_gives_the_redirect_uri(provider, processes, durable):
    read_only = {"PGOPTIONS": "-c default_transaction_read_only=on"}
    ran = processes.run("preflight", **provider.environment, **read_only)
    assert ran.returncode == 0, ran.stdout + ran.stderr
    assert "/accounts/sso/callback/" in ran.stdout
    assert "30 idle minutes" in ran.stdout


def test_preflight_fails_on_a_provider_that_is_down(agency):
    accounts.configure(f"http://127.0.0.1:{free_port()}")
    assert "gave no OpenID configuration" in faults()


def test_preflight_fails_until_someone_who_can_end_a_pause_meets_the_requirement(provider):
    settings.SIGN_IN_REQUIRES = frozenset({"oidc"})
    accounts.link("admin", "u-1")
    assert "nobody who can end a pause is linked" in faults()
    accounts.link("release", "u-2")
    assert faults() == ""
