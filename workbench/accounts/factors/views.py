from textwrap import wrap
from typing import Any, cast
from urllib.parse import urlencode

from allauth.account.stages import LoginStage, LoginStageController
from allauth.account.utils import get_next_redirect_url
from allauth.core import ratelimit
from allauth.mfa.adapter import get_adapter
from allauth.mfa.stages import AuthenticateStage
from allauth.mfa.totp.internal.auth import generate_totp_secret, validate_totp_code
from django.conf import settings
from django.contrib.auth.decorators import login_not_required
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.urls import reverse
from django.utils.safestring import mark_safe
from django.utils.translation import gettext as _

from workbench.accounts.factors import queries, store
from workbench.accounts.factors.actions import Enrol, UseCode
from workbench.accounts.factors.forms import CodeForm
from workbench.accounts.ownership import end_other_sessions, own_account, require_recent
from workbench.accounts.sign_in import FACTOR, ROAD
from workbench.authority.models import Person
from workbench.authority.refusals import Conflict
from workbench.ui.requests import Request


class Enrolment(LoginStage):
    """Where a second factor is required, whoever has none gets no session until they have."""

    key = urlname = "first_factor"

    def handle(self) -> tuple[HttpResponse | None, bool]:
        # Not "has none": one that was set up elsewhere a moment ago has not been shown here.
        if "totp" in settings.SIGN_IN_REQUIRES and not self.was_asked_for_code():
            return redirect(self.urlname), True
        return None, True

    def was_asked_for_code(self) -> bool:
        return "authentication_required" in self.controller.get_stage(AuthenticateStage.key).state


@login_not_required
def second_step(request: HttpRequest) -> HttpResponse:
    if not (stage := _resume(request, AuthenticateStage.key)):
        return redirect("account_login")
    person, form = stage.login.user, _form(request)
    form.fields["code"].widget.attrs["autofocus"] = not form.is_bound
    if "cancel" in request.POST or not (app := queries.app_of(person)):
        return cast(HttpResponse, stage.abort())
    if form.is_valid():
        # Counted before it is checked, and for this app: a reset also ends the wait.
        guesses = {"action": "second_factor", "key": str(app.pk)}
        if not ratelimit.consume(request, **guesses):
            form.add_error("code", _("There were too many wrong codes. Try again later."))
            return render(request, "accounts/second_step.html", {"form": form}, status=429)
        with own_account(UseCode.code, person) as (locked, proof):
            kind = store.spend(locked, code=form.cleaned_data["code"], proof=proof)
        if kind:
            ratelimit.clear(request, **guesses)
            request.session[FACTOR] = kind
            return cast(HttpResponse, stage.exit())
        form.add_error("code", _("That code is wrong, or has been used. Wait for the next one."))
    return _page(request, "accounts/second_step.html", form)


@login_not_required
def first_factor(request: HttpRequest) -> HttpResponse:
    if not (stage := _resume(request, Enrolment.key)):
        return redirect("account_login")
    if "cancel" in request.POST or queries.app_of(stage.login.user):
        return cast(HttpResponse, stage.abort())
    if page := _enrol(request, stage.login.user, may_replace=False):
        return page
    request.session[FACTOR] = "totp"
    return redirect(f"{reverse('recovery_codes')}?{urlencode({'next': stage.exit().url})}")


def new_factor(request: Request) -> HttpResponse:
    require_recent(request)
    return _enrol(request, request.access.person, may_replace=True) or redirect("recovery_codes")


def recovery_codes(request: Request) -> HttpResponse:
    require_recent(request)
    context = {
        "codes": [" ".join(wrap(c, 5)) for c in queries.recovery_codes(request.access.person)],
        "onward": get_next_redirect_url(request) or reverse("account"),
    }
    return render(request, "accounts/recovery_codes.html", context)


def _resume(request: HttpRequest, step: str) -> LoginStage | None:
    """The sign-in that waits at this step, unless its password has since been ruled out."""
    stage = LoginStageController.enter(request, step)
    if stage and "oidc" in settings.SIGN_IN_REQUIRES and request.session.get(ROAD) != "oidc":
        stage.abort()
        return None
    return stage


def _enrol(request: HttpRequest, person: Person, *, may_replace: bool) -> HttpResponse | None:
    """The page with the key to scan, or nothing once a code has shown that the app has it."""
    adapter, form, key = get_adapter(), _form(request), f"new_factor:{person.pk}"
    if key not in request.session:
        if form.is_bound:  # Sent twice, and the first press has done it.
            return redirect("recovery_codes")
        request.session[key] = adapter.encrypt(generate_totp_secret())
    secret = adapter.decrypt(request.session[key])
    if form.is_valid():
        if validate_totp_code(secret, code := form.cleaned_data["code"]):
            with own_account(Enrol.code, person) as (locked, proof):
                if not may_replace and queries.app_of(locked):
                    raise Conflict(_("This account has just been changed. Sign in again."))
                store.enrol(locked, secret=secret, code=code, proof=proof)
                if may_replace:
                    end_other_sessions(request, locked, proof=proof)
            del request.session[key]
            return None
        form.add_error("code", _("That code is wrong. Check the key, and the phone's clock."))
    picture = adapter.build_totp_svg(adapter.build_totp_url(person, secret))
    return _page(
        request,
        "accounts/new_factor.html",
        form,
        key=" ".join(wrap(secret, 4)),
        picture=mark_safe(picture[picture.index("<svg") :]),  # Only a path of squares.
        is_required=not may_replace,
        replaces=queries.app_of(person),
    )


def _form(request: HttpRequest) -> CodeForm:
    return CodeForm(request.POST if request.method == "POST" else None)


def _page(request: HttpRequest, template: str, form: CodeForm, **context: Any) -> HttpResponse:
    return render(request, template, {"form": form, **context}, status=422 if form.errors else 200)
