from textwrap import wrap
from typing import Any, cast
from unicodedata import normalize
from urllib.parse import urlencode

from allauth.account.stages import LoginStage, LoginStageController
from allauth.account.utils import get_next_redirect_url
from allauth.core import ratelimit
from allauth.decorators import rate_limit
from allauth.mfa.adapter import get_adapter
from allauth.mfa.stages import AuthenticateStage
from allauth.mfa.totp.internal.auth import generate_totp_secret, validate_totp_code
from allauth.socialaccount.adapter import get_adapter as get_provider_adapter
from django import forms
from django.conf import settings
from django.contrib.auth import HASH_SESSION_KEY
from django.contrib.auth.decorators import login_not_required
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.urls import reverse
from django.utils.crypto import constant_time_compare, salted_hmac
from django.utils.safestring import mark_safe
from django.utils.translation import gettext_lazy as _
from django.views.decorators.http import require_POST
from django.views.i18n import set_language

from workbench.accounts import queries, store
from workbench.accounts.actions import EnrollApp, UseCode, is_recent, own_account, require_recent
from workbench.accounts.adapters import FACTOR_KEY, METHOD_KEY
from workbench.authority.models import Person
from workbench.authority.refusals import Conflict, NotFound
from workbench.authority.tokens import new_token
from workbench.people import invitations
from workbench.people.store import end_sessions
from workbench.ui.offers import offer
from workbench.ui.requests import Request

PROVIDER = "sso"


def account(request: Request) -> HttpResponse:
    access = request.access
    person = access.person
    context = {
        **sign_in_methods(person),
        "is_recent": is_recent(request),
        "link_token": _link_token(request),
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
        "app": queries.authenticator_app(person),
        "codes_left": len(queries.unused_recovery_codes(person)),
        "identity": queries.identity_of(person),
    }


class CodeForm(forms.Form):
    use_required_attribute = False

    code = forms.CharField(
        label=_("Code"),
        max_length=40,
        widget=forms.TextInput(
            attrs={"autocomplete": "one-time-code", "inputmode": "numeric", "class": "short"}
        ),
    )

    def clean_code(self) -> str:
        """Convert the full-width digits that an East Asian keyboard may type."""
        return normalize("NFKC", self.cleaned_data["code"])


class EnrollmentStage(LoginStage):
    """Makes a person set up a second factor before signing in, where one is required."""

    key = urlname = "first_factor"

    def handle(self) -> tuple[HttpResponse | None, bool]:
        # Having a factor is not enough: it may have been set up elsewhere a moment ago.
        if "totp" in settings.SIGN_IN_REQUIRES and not self.was_asked_for_code():
            return redirect(self.urlname), True
        return None, True

    def was_asked_for_code(self) -> bool:
        return "authentication_required" in self.controller.get_stage(AuthenticateStage.key).state


@login_not_required
def second_step(request: HttpRequest) -> HttpResponse:
    if not (stage := _pending_stage(request, AuthenticateStage.key)):
        return redirect("account_login")
    person, form = stage.login.user, _code_form(request)
    form.fields["code"].widget.attrs["autofocus"] = not form.is_bound
    if "cancel" in request.POST or not (app := queries.authenticator_app(person)):
        return cast(HttpResponse, stage.abort())
    if form.is_valid():
        # Count the attempt before checking it. The key is the app's, so a reset ends the wait.
        guesses = {"action": "second_factor", "key": str(app.pk)}
        if not ratelimit.consume(request, **guesses):
            form.add_error("code", _("There were too many wrong codes. Try again later."))
            return render(request, "accounts/second_step.html", {"form": form}, status=429)
        with own_account(UseCode.code, person) as (locked, proof):
            kind = store.use_code(locked, code=form.cleaned_data["code"], proof=proof)
        if kind:
            ratelimit.clear(request, **guesses)
            request.session[FACTOR_KEY] = kind
            return cast(HttpResponse, stage.exit())
        form.add_error("code", _("That code is wrong, or has been used. Wait for the next one."))
    return _code_page(request, "accounts/second_step.html", form)


@login_not_required
def first_factor(request: HttpRequest) -> HttpResponse:
    if not (stage := _pending_stage(request, EnrollmentStage.key)):
        return redirect("account_login")
    if "cancel" in request.POST or queries.authenticator_app(stage.login.user):
        return cast(HttpResponse, stage.abort())
    if page := _enroll(request, stage.login.user, may_replace=False):
        return page
    request.session[FACTOR_KEY] = "totp"
    return redirect(f"{reverse('recovery_codes')}?{urlencode({'next': stage.exit().url})}")


def new_factor(request: Request) -> HttpResponse:
    require_recent(request)
    return _enroll(request, request.access.person, may_replace=True) or redirect("recovery_codes")


def recovery_codes(request: Request) -> HttpResponse:
    require_recent(request)
    codes = queries.unused_recovery_codes(request.access.person)
    context = {
        "codes": [" ".join(wrap(code, 5)) for code in codes],
        "onward": get_next_redirect_url(request) or reverse("account"),
    }
    return render(request, "accounts/recovery_codes.html", context)


def _pending_stage(request: HttpRequest, step: str) -> LoginStage | None:
    """Return the sign-in that waits at this step, unless its method has since been disallowed."""
    stage = LoginStageController.enter(request, step)
    if stage and "oidc" in settings.SIGN_IN_REQUIRES and request.session.get(METHOD_KEY) != "oidc":
        stage.abort()
        return None
    return stage


def _enroll(request: HttpRequest, person: Person, *, may_replace: bool) -> HttpResponse | None:
    """Return the page with the key to scan, or None once a correct code has confirmed it."""
    adapter, form, key = get_adapter(), _code_form(request), f"new_factor:{person.pk}"
    if key not in request.session:
        if form.is_bound:  # Sent twice, and the first press has done it.
            return redirect("recovery_codes")
        request.session[key] = adapter.encrypt(generate_totp_secret())
    secret = adapter.decrypt(request.session[key])
    if form.is_valid():
        if validate_totp_code(secret, code := form.cleaned_data["code"]):
            with own_account(EnrollApp.code, person) as (locked, proof):
                if not may_replace and queries.authenticator_app(locked):
                    raise Conflict(_("This account has just been changed. Sign in again."))
                store.enroll(locked, secret=secret, code=code, proof=proof)
                if may_replace:
                    end_sessions(locked, proof=proof)
                    # In the same commit, or a request from another tab would end this session too.
                    request.session[HASH_SESSION_KEY] = locked.get_session_auth_hash()
                    request.session.save()
            del request.session[key]
            return None
        form.add_error("code", _("That code is wrong. Check the key, and the phone's clock."))
    picture = adapter.build_totp_svg(adapter.build_totp_url(person, secret))
    return _code_page(
        request,
        "accounts/new_factor.html",
        form,
        key=" ".join(wrap(secret, 4)),
        picture=mark_safe(picture[picture.index("<svg") :]),  # It holds no user's text.
        is_required=not may_replace,
        replaces=queries.authenticator_app(person),
    )


def _code_form(request: HttpRequest) -> CodeForm:
    return CodeForm(request.POST if request.method == "POST" else None)


def _code_page(request: HttpRequest, template: str, form: CodeForm, **context: Any) -> HttpResponse:
    return render(request, template, {"form": form, **context}, status=422 if form.errors else 200)


@login_not_required
@rate_limit(action="login", limit_get=True)
def start_single_sign_on(request: HttpRequest) -> HttpResponse:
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
    provider = get_provider_adapter().get_provider(request, PROVIDER)
    response: HttpResponse = provider.redirect(
        request, "login", next_url, {**state, "nonce": parameters["nonce"]}, auth_params=parameters
    )
    return response


def _link_token(request: HttpRequest) -> str:
    """Return a secret of this session, so that another site cannot start linking its account."""
    return salted_hmac("link", request.session.session_key or "", algorithm="sha256").hexdigest()
