"""The preflight checks of signing in. They only read, and sign nobody in."""

from collections.abc import Iterator
from contextlib import suppress
from typing import Any
from urllib.parse import urlsplit

from allauth.mfa.models import Authenticator
from allauth.socialaccount.adapter import get_adapter
from django.conf import settings
from django.urls import reverse
from django.utils.translation import gettext as _

from workbench.accounts.queries import linked
from workbench.authority.models import Person
from workbench.authority.roles import Role
from workbench.people.queries import state_holders

ENDPOINTS = ("authorization_endpoint", "token_endpoint", "userinfo_endpoint", "jwks_uri")


def probe() -> Iterator[tuple[bool, str]]:
    """Yield whether each check passed, with a sentence that describes it."""
    required, enabled = settings.SIGN_IN_REQUIRES, Person.objects.filter(is_active=True)
    counts = {
        "all": enabled.count(),
        "apps": Authenticator.objects.filter(type="totp", user__is_active=True).count(),
        "linked": linked().filter(person__is_active=True).count(),
    }
    yield True, _("A session ends after %d idle minutes.") % settings.IDLE_MINUTES
    if "totp" in required:
        yield True, _("A second factor is required. %(apps)d of %(all)d people have one.") % counts
    else:
        yield True, _("A second factor is optional. %(apps)d of %(all)d people have one.") % counts
    if not settings.SINGLE_SIGN_ON:
        return
    yield _check_provider()
    if "oidc" not in required:
        yield True, _("Single sign-on is optional. %(linked)d of %(all)d are linked.") % counts
    elif linked().filter(person__in=state_holders(Role.RELEASE)).exists():
        yield True, _("Single sign-on is required. %(linked)d of %(all)d are linked.") % counts
    else:
        yield False, _("Single sign-on is required, and nobody who can end a pause is linked yet.")


def _check_provider() -> tuple[bool, str]:
    issuer = settings.SINGLE_SIGN_ON["issuer"]
    words = {"issuer": issuer, "back": settings.WORKBENCH_URL + reverse("openid_connect_callback")}
    if not (found := _discover(issuer)):
        return False, _("%(issuer)s gave no OpenID configuration.") % words
    if (theirs := str(found.get("issuer"))).rstrip("/") != issuer:
        return False, _("WORKBENCH_OIDC_ISSUER must be as the provider gives it: %r.") % theirs
    for name in ENDPOINTS:
        if not str(found.get(name)).startswith(("https://", f"{urlsplit(issuer).scheme}://")):
            return False, _("The provider's %s is missing, or is not https.") % name
    return True, _("%(issuer)s answers. It must allow the redirect URI %(back)s") % words


def _discover(issuer: str) -> dict[str, Any]:
    """Return the provider's OpenID configuration, or an empty dictionary."""
    with suppress(OSError, ValueError), get_adapter().get_requests_session() as session:
        answer = session.get(f"{issuer}/.well-known/openid-configuration")
        if answer.ok and isinstance(found := answer.json(), dict):
            return found
    return {}
