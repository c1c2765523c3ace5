from typing import Any
from urllib.parse import urlencode

from allauth.account.utils import get_next_redirect_url
from allauth.decorators import rate_limit
from allauth.socialaccount.adapter import get_adapter
from django.conf import settings
from django.contrib.auth.decorators import login_not_required
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.urls import reverse
from django.utils.crypto import constant_time_compare, salted_hmac

from workbench.accounts.sessions import require_recent
from workbench.authority.refusals import NotFound
from workbench.authority.tokens import new_token
from workbench.people import invitations

PROVIDER = "sso"


@login_not_required
@rate_limit(action="login", limit_get=True)
def start(request: HttpRequest) -> HttpResponse:
    """Send the browser to the provider.

    It takes a GET, because the form-action policy would block a form's redirect to another site.
    """
    if not settings.SINGLE_SIGN_ON:
        raise NotFound
    next_url = get_next_redirect_url(request)
    state: dict[str, Any] = {}
    if request.user.is_authenticated:
        if not constant_time_compare(request.GET.get("link", ""), _link_token(request)):
            return redirect(next_url or "home")
        require_recent(request)
        state["session"] = request.user.pk
    elif token := request.GET.get("invitation"):
        state["invitation"] = invitations.invited(token).invitation
    # Linking is permanent, so the provider must not reuse whoever last signed in in this browser.
    parameters = {"nonce": new_token(), **({"prompt": "login"} if state else {})}
    provider = get_adapter().get_provider(request, PROVIDER)
    response: HttpResponse = provider.redirect(
        request, "login", next_url, {**state, "nonce": parameters["nonce"]}, auth_params=parameters
    )
    return response


def link_url(request: HttpRequest) -> str:
    return f"{reverse('single_sign_on')}?{urlencode({'link': _link_token(request)})}"


def _link_token(request: HttpRequest) -> str:
    """Return a secret of this session, so that another site cannot start linking its account."""
    return salted_hmac("link", request.session.session_key or "", algorithm="sha256").hexdigest()
