from typing import Any

from django.conf import settings
from django.contrib.auth.decorators import login_not_required
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.views.decorators.http import require_POST
from django.views.i18n import set_language

from workbench.accounts.factors.queries import authenticator_app, recovery_codes
from workbench.accounts.identities.queries import identity_of
from workbench.accounts.identities.views import link_url
from workbench.accounts.sessions import is_recent
from workbench.authority.models import Person
from workbench.ui.offers import offer
from workbench.ui.requests import Request


def account(request: Request) -> HttpResponse:
    access = request.access
    person = access.person
    context = {
        **sign_in_methods(person),
        "is_recent": is_recent(request),
        "link_url": link_url(request),
        "password": offer(access, "account.password", person),
        "offers": [offer(access, f"account.{c}", person) for c in ("renew_codes", "remove_factor")],
        "idle_minutes": settings.IDLE_MINUTES,
    }
    return render(request, "accounts/account.html", context)


@login_not_required
@require_POST
def choose_language(request: HttpRequest) -> HttpResponse:
    """Keep the chosen language in a cookie, so that choosing one writes nothing."""
    return set_language(request)


def single_sign_on(request: HttpRequest) -> dict[str, Any]:
    """Add the single sign-on provider to every template's context."""
    name = settings.SINGLE_SIGN_ON.get("name")
    return {"sso": name and {"name": name, "is_required": "oidc" in settings.SIGN_IN_REQUIRES}}


def sign_in_methods(person: Person) -> dict[str, Any]:
    """Return the template context that describes a person's second factor and identity."""
    return {
        "person": person,
        "app": authenticator_app(person),
        "codes_left": len(recovery_codes(person)),
        "identity": identity_of(person),
    }
