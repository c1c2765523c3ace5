from typing import Any, cast

from allauth.account.adapter import DefaultAccountAdapter
from django.contrib.auth.hashers import get_hasher, identify_hasher, make_password
from django.contrib.auth.signals import user_logged_in, user_logged_out
from django.core.exceptions import ValidationError
from django.dispatch import receiver
from django.http import HttpRequest, HttpResponse
from django.utils.translation import gettext_lazy as _

from workbench.accounts import unsent
from workbench.accounts.ownership import OwnAccount, own_account
from workbench.authority.actions import Action
from workbench.authority.actors import Actor, ActorKind
from workbench.authority.hints import Hint
from workbench.authority.models import Person
from workbench.authority.proofs import Proof
from workbench.authority.refusals import Refusal
from workbench.authority.transaction import authority
from workbench.people.allowlist import require_allowed
from workbench.people.rules import require_passwords
from workbench.ui import sessions

# In the session while a sign-in is under way: what the journal will say of it.
ROAD, FACTOR = "road", "second_factor"


class SignIn(Action[Person]):
    code = "account.sign_in"
    done = _("Signed in")
    open_to = (ActorKind.PERSON,)
    allowed_during_pause = True


class SignOut(SignIn):
    code = "account.sign_out"
    done = _("Signed out")


class Rehash(OwnAccount):
    code = "account.rehash"
    done = _("Password stored with a stronger hash")


class AccountAdapter(DefaultAccountAdapter):
    def is_open_for_signup(self, request: HttpRequest) -> bool:
        return False

    def add_message(self, *args: Any, **kwargs: Any) -> None:
        """The banner is for what an action did; signing in needs no announcement."""

    def get_login_redirect_url(self, request: HttpRequest) -> str:
        """Lead to a form that is waiting for them, if they were not on their way anywhere else."""
        kept = unsent.path_for(cast(Person, request.user), request.session)
        return kept or str(super().get_login_redirect_url(request))

    def get_login_stages(self) -> list[str]:
        """Every road leads through these."""
        return [
            "allauth.mfa.stages.AuthenticateStage",
            "workbench.accounts.factors.views.Enrolment",
        ]

    def pre_login(self, request: HttpRequest, user: Person, **kwargs: Any) -> HttpResponse | None:
        """A password and single sign-on both come here once they have said who it is."""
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
            request.session[ROAD] = "password"
            _upgrade_hash(person, credentials["password"])
        return person


@receiver(user_logged_in)
def signed_in(request: HttpRequest, user: Person, **kwargs: Any) -> None:
    session = request.session
    sessions.begin(session)
    _record(SignIn.code, user, {key: session.pop(key) for key in (ROAD, FACTOR) if key in session})


@receiver(user_logged_out)
def signed_out(request: HttpRequest, user: Person | None, **kwargs: Any) -> None:
    # The entry's hint has their sockets check the session, which must be gone by then.
    request.session.flush()
    if user:
        _record(SignOut.code, user, {})


def _record(code: str, person: Person, facts: dict[str, str]) -> None:
    with authority(code, actor=Actor.of(person)) as current:
        current.prove(person).record(person, after=facts)
        # Only their own sockets need to act. Every page that lists or counts people need not.
        current.journal.hints = {Hint("session", person=person.pk)}


def _upgrade_hash(person: Person, password: str) -> None:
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
