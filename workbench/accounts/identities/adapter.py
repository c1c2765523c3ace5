"""Decides whose account a provider's answer belongs to, in place of allauth's own logic."""

import logging
from typing import Any, NamedTuple, NoReturn

from allauth.account.utils import perform_login
from allauth.core.exceptions import ImmediateHttpResponse
from allauth.socialaccount.adapter import DefaultSocialAccountAdapter
from allauth.socialaccount.models import SocialApp, SocialLogin
from allauth.socialaccount.providers.oauth2.client import OAuth2Error
from django.conf import settings
from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.utils.translation import gettext as _

from workbench.accounts.actions import own_account
from workbench.accounts.identities import queries, store
from workbench.accounts.identities.actions import LinkIdentity
from workbench.accounts.sign_in import METHOD_KEY
from workbench.authority.models import Person
from workbench.authority.refusals import NotPermitted, Refusal
from workbench.ui.requests import with_status

logger = logging.getLogger(__name__)


class Claims(NamedTuple):
    """The only claims that are read from the provider. Roles, groups and names are ignored."""

    subject: str
    verified_email: str

    @classmethod
    def of(cls, answers: dict[str, Any], *, nonce: str) -> "Claims":
        """Check the issuer, nonce and subject. allauth checks only the audience and expiry."""
        token, profile = answers.get("id_token", {}), answers.get("userinfo", {})
        if str(token.get("iss")).rstrip("/") != settings.SINGLE_SIGN_ON["issuer"]:
            raise OAuth2Error("There is no ID token from the issuer in WORKBENCH_OIDC_ISSUER.")
        if token.get("nonce") != nonce or token.get("sub") != profile.get("sub"):
            raise OAuth2Error("The ID token is for another sign-in or another subject.")
        # The token and the profile may give different addresses, so each must verify its own.
        verified = [
            str(each.get("email") or "")
            for each in (token, profile)
            if each.get("email_verified") in (True, "true")
        ]
        return cls(str(token["sub"]), verified[0] if verified else "")


class ProviderAdapter(DefaultSocialAccountAdapter):
    def get_app(self, request: HttpRequest, provider: str, client_id: object = None) -> SocialApp:
        """Return the provider from the settings, so that no row in allauth's table can add one."""
        if not (given := settings.SINGLE_SIGN_ON):
            raise SocialApp.DoesNotExist
        return SocialApp(
            provider="openid_connect",
            provider_id=provider,
            name=given["name"],
            client_id=given["client_id"],
            secret=given["secret"],
            settings={"server_url": given["issuer"], "oauth_pkce_enabled": True},
        )

    def populate_user(self, request: HttpRequest, sociallogin: SocialLogin, data: Any) -> None:
        """Copy no claim to a person."""

    def pre_social_login(self, request: HttpRequest, sociallogin: SocialLogin) -> NoReturn:
        state = sociallogin.state["data"]
        claims = Claims.of(sociallogin.account.extra_data, nonce=state["nonce"])
        try:
            response = _sign_in_or_link(
                request, claims, state, sociallogin.get_redirect_url(request)
            )
        except Refusal as refusal:
            response = with_status(_failure(request, str(refusal)), refusal)
        raise ImmediateHttpResponse(response)

    def on_authentication_error(
        self,
        request: HttpRequest,
        provider: Any,
        error: str,
        exception: Exception | None,
        extra_context: dict[str, Any],
    ) -> NoReturn:
        name = {"name": settings.SINGLE_SIGN_ON["name"]}
        if request.GET.get("error") == "access_denied":  # Not every provider sends the state too.
            sentence, status = _("You cancelled, or %(name)s did not let you in."), 403
        elif fault := exception or ("state" in extra_context and request.GET.get("error")):
            logger.warning("Single sign-on failed: %.300r", fault)
            sentence, status = _("%(name)s gave no usable answer. The fault is in the log."), 502
        else:
            sentence, status = _("The visit to %(name)s took too long, or began elsewhere."), 403
        raise ImmediateHttpResponse(_failure(request, sentence % name, status))


def _sign_in_or_link(
    request: HttpRequest, claims: Claims, state: dict[str, Any], next_url: str | None
) -> HttpResponse:
    if isinstance(request.user, Person):
        if state.get("session") != request.user.pk:  # They signed in meanwhile, in another tab.
            return redirect(next_url or "home")
        with own_account(LinkIdentity.code, request.user) as (person, proof):
            store.link(person, subject=claims.subject, linked_by="session", proof=proof)
        messages.success(request, _("Your account is linked."))
        return redirect("account")
    if "session" in state:
        raise NotPermitted(_("Your session ended before the link was made."))
    if "invitation" in state:
        person = _link_invited(state["invitation"], claims)
    elif known := queries.linked().filter(subject=claims.subject).select_related("person").first():
        person = known.person
    else:
        person = _link_by_email(claims)
    request.session[METHOD_KEY] = "oidc"
    response: HttpResponse = perform_login(request, person, redirect_url=next_url)
    return response


def _link_invited(invitation: str, claims: Claims) -> Person:
    for waiting in Person.objects.filter(invitation=invitation):
        with own_account(LinkIdentity.code, waiting) as (person, proof):
            if person.invitation == invitation:
                store.link(person, subject=claims.subject, linked_by="invitation", proof=proof)
                return person
    raise NotPermitted(_("This link has been used or has expired. Ask for a new one."))


def _link_by_email(claims: Claims) -> Person:
    address = claims.verified_email, claims.subject
    with own_account(LinkIdentity.code, queries.owner_of_address(*address)) as (person, proof):
        if queries.owner_of_address(*address) != person:
            raise NotPermitted(_("This account has just been changed. Sign in again."))
        store.link(person, subject=claims.subject, linked_by="email", proof=proof)
    return person


def _failure(request: HttpRequest, sentence: str, status: int = 403) -> HttpResponse:
    return render(request, "accounts/failure.html", {"sentence": sentence}, status=status)
