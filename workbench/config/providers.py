"""The providers' settings. A complaint never repeats a value, which may hold a secret."""

import os
import re
from base64 import b64decode
from contextlib import suppress
from email.utils import parseaddr
from pathlib import Path
from typing import Any
from urllib.parse import SplitResult, unquote, urlsplit

from django.core.exceptions import ImproperlyConfigured

from workbench.config.environment import is_loopback

MAIL_PORTS = {"smtp": 25, "smtp+tls": 587, "smtp+ssl": 465, "smtps": 465}
SHORTEST_SECRET = 24
PAYER_VARIABLES = [
    f"WORKBENCH_PAYER_{part}"
    for part in "URL ID ORGANIZATION HOLD_CLIENT BIND_CLIENT HOLD_KEY BIND_KEY".split()
]
OIDC_VARIABLES = [f"WORKBENCH_OIDC_{part}" for part in ("ISSUER", "CLIENT_ID", "CLIENT_SECRET")]


def email() -> dict[str, Any]:
    """Django's own settings, so that its account mail is as safe as the ledger's."""
    if not os.environ.get("EMAIL_URL"):
        return {"EMAIL_HOST": ""}
    url = _split("EMAIL_URL", "smtp+tls://user:password@mail.example.org:587", *MAIL_PORTS)
    port, is_local = url.port or MAIL_PORTS[url.scheme], is_loopback(url.hostname)
    # Some tools write smtps for STARTTLS, which is what the submission port speaks.
    is_implicit = url.scheme == "smtp+ssl" or (url.scheme == "smtps" and port != 587)
    needs_tls = url.scheme != "smtp" or (bool(url.username) and not is_local)
    return {
        "EMAIL_HOST": url.hostname,
        "EMAIL_PORT": port,
        "EMAIL_HOST_USER": unquote(url.username or ""),
        "EMAIL_HOST_PASSWORD": unquote(url.password or ""),
        "EMAIL_USE_SSL": is_implicit,
        "EMAIL_USE_TLS": needs_tls and not is_implicit,
        "EMAIL_IS_LOCAL": is_local,
    }


def from_email() -> str:
    given = os.environ.get("WORKBENCH_FROM_EMAIL") or "workbench@localhost"
    if not given.isprintable() or not re.fullmatch(r"[!-~]+@\S+", parseaddr(given)[1]):
        raise ImproperlyConfigured(
            "WORKBENCH_FROM_EMAIL must look like Agency <notices@example.org>."
        )
    return given


def telegram_token() -> str:
    token = os.environ.get("WORKBENCH_TELEGRAM_TOKEN", "").strip()
    if token and not re.fullmatch(r"[0-9]+:[\w-]+", token, re.ASCII):
        raise ImproperlyConfigured("WORKBENCH_TELEGRAM_TOKEN must look like 123456:ABC-def.")
    return token


def secure_url(name: str, default: str = "") -> str:
    if not os.environ.get(name):
        return default
    url = _split(name, "https://host.example.org/path", "https", "http")
    if url.scheme == "http" and not is_loopback(url.hostname):
        raise ImproperlyConfigured(f"{name} must use https, unless its host is this machine.")
    return url.geturl()


def webhooks() -> dict[str, dict[str, Any]]:
    endpoints = {}
    for variable in sorted(os.environ):
        found = re.fullmatch(r"(WORKBENCH_WEBHOOK_(\w+))_URL", variable)
        if found and (url := secure_url(variable)):
            endpoints[found[2].lower()] = {
                "url": url,
                "secret": _signing_secret(f"{found[1]}_SECRET"),
                "is_test": os.environ.get(f"{found[1]}_TEST", "").lower() in ("1", "true", "yes"),
            }
    return endpoints


def payer() -> dict[str, Any] | None:
    """All of its settings or none, since half a payer would quietly turn releases into files."""
    if not (given := _all_or_none("A payer", PAYER_VARIABLES)):
        return None
    _url, audience, organization, holder, binder, *_keys = given
    url = urlsplit(secure_url("WORKBENCH_PAYER_URL"))
    if url.query or url.fragment or "@" in url.netloc:
        raise ImproperlyConfigured("WORKBENCH_PAYER_URL must look like https://payer.example.org.")
    if holder == binder:
        raise ImproperlyConfigured(
            "WORKBENCH_PAYER_HOLD_CLIENT and WORKBENCH_PAYER_BIND_CLIENT must be two clients."
        )
    return {
        "url": url.geturl().rstrip("/").removesuffix("/api/v2"),
        "audience": audience,
        "organization": organization,
        "hold_client": holder,
        "bind_client": binder,
        "private_keys": {
            holder: _private_key("WORKBENCH_PAYER_HOLD_KEY"),
            binder: _private_key("WORKBENCH_PAYER_BIND_KEY"),
        },
    }


def single_sign_on() -> dict[str, str]:
    if not (given := _all_or_none("Single sign-on", OIDC_VARIABLES)):
        return {}
    _issuer, client_id, secret = given
    url = urlsplit(secure_url("WORKBENCH_OIDC_ISSUER"))
    if url.query or url.fragment or "@" in url.netloc:
        raise ImproperlyConfigured("WORKBENCH_OIDC_ISSUER must look like https://id.example.org.")
    return {
        "issuer": url.geturl().removesuffix("/.well-known/openid-configuration").rstrip("/"),
        "client_id": client_id,
        "secret": secret,
        "name": os.environ.get("WORKBENCH_OIDC_NAME", "").strip() or str(url.hostname),
    }


def sign_in_requirements() -> frozenset[str]:
    """A misspelt requirement must not be taken for none."""
    asked = frozenset(os.environ.get("WORKBENCH_REQUIRE", "").lower().replace(",", " ").split())
    if asked - {"oidc", "totp"}:
        raise ImproperlyConfigured("WORKBENCH_REQUIRE must be oidc, totp or oidc,totp.")
    if "oidc" in asked and not single_sign_on():
        raise ImproperlyConfigured(f"WORKBENCH_REQUIRE=oidc needs {', '.join(OIDC_VARIABLES)}.")
    return asked


def _all_or_none(what: str, names: list[str]) -> list[str]:
    given = {name: os.environ.get(name, "").strip() for name in names}
    if not any(given.values()):
        return []
    if missing := [name for name, value in given.items() if not value]:
        raise ImproperlyConfigured(f"{what} also needs {', '.join(missing)}.")
    return list(given.values())


def _private_key(name: str) -> str:
    from deliveries.protocol.tokens import load_private  # Slow to import, and seldom needed here.

    given = os.environ[name].strip()
    with suppress(OSError, ValueError):
        text = given if given.startswith("-----BEGIN") else Path(given).read_text()
        load_private(text)
        return text
    raise ImproperlyConfigured(
        f"{name} must be an unencrypted Ed25519, P-256 or RSA private key in PEM form, or the "
        "path of a readable file with one."
    )


def _signing_secret(name: str) -> str:
    secret = os.environ.get(name, "").strip()
    with suppress(ValueError):
        encoded = secret.removeprefix("whsec_").rstrip("=")
        if len(b64decode(encoded + "=" * (-len(encoded) % 4), validate=True)) >= SHORTEST_SECRET:
            return secret
    raise ImproperlyConfigured(
        f"{name} must be whsec_ and then at least {SHORTEST_SECRET} random bytes in base64."
    )


def _split(name: str, example: str, *schemes: str) -> SplitResult:
    with suppress(ValueError):
        url = urlsplit(os.environ[name].strip())
        # A query on a mail URL would be an option that is silently not applied.
        is_plain = "https" in schemes or not (url.query or url.fragment or url.path.strip("/"))
        if url.scheme in schemes and url.hostname and url.port != 0 and is_plain:
            return url
    raise ImproperlyConfigured(f"{name} must look like {example}.")
