from typing import Any

from django.conf import settings
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.template.loader import render_to_string

from workbench.accounts.factors.queries import app_of, recovery_codes
from workbench.accounts.identities.queries import identity_of
from workbench.accounts.identities.views import link_url
from workbench.accounts.ownership import is_recent
from workbench.authority.models import Person
from workbench.ui.offers import offer
from workbench.ui.requests import Request


def account(request: Request) -> HttpResponse:
    access = request.access
    person = access.person
    context = {
        **_ways_in(person),
        "is_recent": is_recent(request),
        "link_url": link_url(request),
        "password": offer(access, "account.password", person),
        "offers": [offer(access, f"account.{c}", person) for c in ("renew_codes", "remove_factor")],
        "idle_minutes": settings.IDLE_MINUTES,
    }
    return render(request, "accounts/account.html", context)


def panel(request: Request, person: Person) -> str:
    """On a person's page."""
    codes = ["account.reset_factor", *(["account.unlink"] if settings.SINGLE_SIGN_ON else [])]
    is_own = person == request.access.person
    offers = [] if is_own else [offer(request.access, code, person) for code in codes]
    context = {**_ways_in(person), "offers": offers, "is_own": is_own}
    return render_to_string("accounts/panel.html", context, request)


def single_sign_on(request: HttpRequest) -> dict[str, Any]:
    """For every template."""
    name = settings.SINGLE_SIGN_ON.get("name")
    return {"sso": name and {"name": name, "is_required": "oidc" in settings.SIGN_IN_REQUIRES}}


def _ways_in(person: Person) -> dict[str, Any]:
    return {
        "person": person,
        "app": app_of(person),
        "codes_left": len(recovery_codes(person)),
        "identity": identity_of(person),
    }
