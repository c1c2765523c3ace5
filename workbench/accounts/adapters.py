"""allauth's adapters for passwords, second factors and single sign-on."""

import logging
from base64 import urlsafe_b64encode
from typing import Any, NamedTuple, NoReturn, cast

from allauth.account.adapter import DefaultAccountAdapter
from allauth.account.utils import perform_login
from allauth.core.exceptions import ImmediateHttpResponse
from allauth.mfa.adapter import DefaultMFAAdapter
from allauth.socialaccount.adapter import DefaultSocialAccountAdapter
from allauth.socialaccount.models import SocialApp, SocialLogin
from allauth.socialaccount.providers.oauth2.client import OAuth2Error
from cryptography.fernet import Fernet
from django.conf import settings
from django.contrib import messages
from django.contrib.auth.hashers import get_hasher, identify_hasher, make_password
from django.core.exceptions import ValidationError
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.utils.crypto import salted_hmac
from django.utils.translation import gettext as _

from workbench.accounts import store, unsent
from workbench.accounts.actions import LinkIdentity, Rehash, SignIn, SignOut, own_account
from workbench.accounts.queries import linked, owner_of_address
from workbench.authority.actors import Actor
from workbench.authority.hints import Hint
from workbench.authority.models import Person
from workbench.authority.refusals import NotPermitted, Refusal
from workbench.authority.transaction import authority
from workbench.people.rules import require_allowed, require_passwords
from workbench.ui import sessions
from workbench.ui.requests import with_status

logger = logging.getLogger(__name__)

# Session keys that hold, while a sign-in is under way, the facts for its journal entry.
METHOD_KEY, FACTOR_KEY = "road", "second_factor"


class AccountAdapter(DefaultAccountAdapter):
    def is_open_for_signup(self, request: HttpRequest) -> bool:
        return False

    def add_message(self, *args: Any, **kwargs: Any) -> None:
        """Show no message, because banners are kept for the results of actions."""

    def get_login_redirect_url(self, request: HttpRequest) -> str:
        """Return the path of a form that was kept for them, or else the usual page."""
        kept = unsent.path_for(cast(Person, request.user), request.session)
        return kept or str(super().get_login_redirect_url(request))

    def get_login_stages(self) -> list[str]:
        """Return the steps that follow both a password and single sign-on."""
        return ["allauth.mfa.stages.AuthenticateStage", "workbench.accounts.views.EnrollmentStage"]

    def pre_login(self, request: HttpRequest, user: Person, **kwargs: Any) -> HttpResponse | None:
        """Refuse anyone who is not allowed in after a restore, however they were identified."""
        require_allowed(user)
        response: HttpResponse | None = super().pre_login(request, user, **kwargs)
        return response

    def authenticate(self, request: HttpRequest, **credentials: str) -> Person | None:
        try:
            require_passwords()
        except Refusal as refusal:
            raise ValidationError(str(refusal)) from refusal
        person: Person | None = super().authenticate(request, **credentials)
        if person and person.is_active:
            request.session[METHOD_KEY] = "password"
            _upgrade_hash(person, credentials["password"])
        return person


def record_sign_in(request: HttpRequest, user: Person, **kwargs: Any) -> None:
    session = request.session
    sessions.begin(session)
    facts = {key: session.pop(key) for key in (METHOD_KEY, FACTOR_KEY) if key in session}
    _record(SignIn.code, user, facts)


def record_sign_out(request: HttpRequest, user: Person | None, **kwargs: Any) -> None:
    # The entry makes their sockets check the session, so it must be gone by then.
    request.session.flush()
    if user:
        _record(SignOut.code, user, {})


def _record(code: str, person: Person, facts: dict[str, str]) -> None:
    with authority(code, actor=Actor.of(person)) as current:
        current.prove(person).record(person, after=facts)
        # Tell only their own sockets. Pages that list or count people have not changed.
        current.journal.hints = {Hint("session", person=person.pk)}


def _upgrade_hash(person: Person, password: str) -> None:
    """Hash the password again if its stored hash is weaker than the current setting."""
    best, old = get_hasher(), person.password
    if identify_hasher(old).algorithm != best.algorithm or best.must_update(old):
        hashed = make_password(password)  # Slow, so before any lock.
        with own_account(Rehash.code, person) as (locked, proof):
            if locked.password == old:
                store.rehash(locked, hashed, proof=proof)


class FactorAdapter(DefaultMFAAdapter):
    def get_totp_label(self, user: Person) -> str:
        return f"{self.get_totp_issuer()}:{user.username}"

    def encrypt(self, text: str) -> str:
        return _cipher().encrypt(text.encode()).decode()

    def decrypt(self, encrypted_text: str) -> str:
        return _cipher().decrypt(encrypted_text).decode()


def _cipher() -> Fernet:
    """Derive a cipher from the journal key, which never changes, unlike the secret key."""
    key = salted_hmac("second factors", "", secret=settings.JOURNAL_KEY, algorithm="sha256")
    return Fernet(urlsafe_b64encode(key.digest()))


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
    """Decides whose account a provider's answer belongs to, in place of allauth's own logic."""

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
        next_url = sociallogin.get_redirect_url(request)
        try:
            response = _sign_in_or_link(request, claims, state, next_url)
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
            sentence, status = _("You canceled, or %(name)s did not let you in."), 403
        elif fault := exception or ("state" in extra_context and request.GET.get("error")):
            logger.warning("Single sign-on failed: %.300r", fault)
            sentence, status = (
                _("%(name)s did not answer properly. Try again, or tell whoever runs the server."),
                502,
            )
        else:
            sentence, status = (
                _("Signing in with %(name)s took too long, or began in another browser."),
                403,
            )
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
    elif known := linked().filter(subject=claims.subject).select_related("person").first():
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
    with own_account(LinkIdentity.code, owner_of_address(*address)) as (person, proof):
        if owner_of_address(*address) != person:
            raise NotPermitted(_("This account has just been changed. Sign in again."))
        store.link(person, subject=claims.subject, linked_by="email", proof=proof)
    return person


def _failure(request: HttpRequest, sentence: str, status: int = 403) -> HttpResponse:
    return render(request, "accounts/failure.html", {"sentence": sentence}, status=status)
