"""Signing in with a password through allauth, and journaling each sign-in and sign-out."""

from typing import Any, cast

from allauth.account.adapter import DefaultAccountAdapter
from django.contrib.auth.hashers import get_hasher, identify_hasher, make_password
from django.core.exceptions import ValidationError
from django.http import HttpRequest, HttpResponse

from workbench.accounts import unsent
from workbench.accounts.actions import Rehash, SignIn, SignOut, own_account
from workbench.authority.actors import Actor
from workbench.authority.hints import Hint
from workbench.authority.models import Person
from workbench.authority.proofs import Proof
from workbench.authority.refusals import Refusal
from workbench.authority.transaction import authority
from workbench.people.allowlist import require_allowed
from workbench.people.rules import require_passwords
from workbench.ui import sessions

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
        return [
            "allauth.mfa.stages.AuthenticateStage",
            "workbench.accounts.factors.views.EnrollmentStage",
        ]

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
                _store_hash(locked, hashed, proof=proof)


def _store_hash(person: Person, hashed: str, *, proof: Proof) -> None:
    proof.require(Rehash.code, on=person)
    person.password = hashed
    person.save(update_fields=["password"])
    proof.record(person)
