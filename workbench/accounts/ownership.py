"""What the actions on an account share. A pause admits them all, as it admits signing in."""

from collections.abc import Iterator
from contextlib import contextmanager

from django.contrib.auth import HASH_SESSION_KEY
from django.http import HttpRequest
from django.utils.translation import gettext_lazy as _

from workbench.authority.access import AccessContext, Grant
from workbench.authority.actions import Action
from workbench.authority.actors import Actor, ActorKind
from workbench.authority.models import Person
from workbench.authority.proofs import Proof
from workbench.authority.refusals import NotPermitted
from workbench.authority.transaction import authority
from workbench.people import store as people
from workbench.ui import sessions

RECENT_SECONDS = 10 * 60


class OwnAccount(Action[Person]):
    subject = Person
    open_to = (ActorKind.PERSON,)
    allowed_during_pause = True

    def check(self, access: AccessContext, person: Person, grant: Grant | None) -> None:
        if person != access.person:
            raise NotPermitted(_("Only its owner can do this to an account."))
        if not person.is_active:
            raise NotPermitted(_("This account is disabled."))


@contextmanager
def own_account(code: str, person: Person) -> Iterator[tuple[Person, Proof]]:
    """For a step of signing in, which has no session to mint a capability for."""
    with authority(code, actor=Actor.of(person)) as current:
        Person.lock([person.pk])
        locked = Person.objects.get(pk=person.pk)
        if locked.is_active and locked.get_session_auth_hash() != person.get_session_auth_hash():
            raise NotPermitted(_("This account has just been changed. Sign in again."))
        yield locked, current.prove(locked)


def end_other_sessions(request: HttpRequest, person: Person, *, proof: Proof) -> None:
    """This one keeps its key and changes in the same commit, or its other tabs would end it."""
    people.end_sessions(person, proof=proof)
    request.session[HASH_SESSION_KEY] = person.get_session_auth_hash()
    request.session.save()


def is_recent(request: HttpRequest) -> bool:
    return sessions.age(request.session) < RECENT_SECONDS


def require_recent(request: HttpRequest) -> None:
    """Whoever finds an unlocked screen must not be able to make the account theirs."""
    if not is_recent(request):
        raise NotPermitted(_("Sign in again first: this needs a sign-in in the last ten minutes."))
