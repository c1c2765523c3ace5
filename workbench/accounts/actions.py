"""The actions that people take on their own accounts. A pause allows them all."""

from collections.abc import Iterator
from contextlib import contextmanager

from django.utils.translation import gettext_lazy as _

from workbench.authority.access import AccessContext
from workbench.authority.actions import Action
from workbench.authority.actors import Actor, ActorKind
from workbench.authority.models import Person
from workbench.authority.proofs import Proof
from workbench.authority.refusals import NotPermitted
from workbench.authority.scope import Grant
from workbench.authority.transaction import authority


class OwnAccount(Action[Person]):
    """An action that only the owner of an enabled account may take."""

    subject = Person
    open_to = (ActorKind.PERSON,)
    allowed_during_pause = True

    def check(self, access: AccessContext, person: Person, grant: Grant | None) -> None:
        if person != access.person:
            raise NotPermitted(_("Only its owner can do this to an account."))
        if not person.is_active:
            raise NotPermitted(_("This account is disabled."))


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


@contextmanager
def own_account(code: str, person: Person) -> Iterator[tuple[Person, Proof]]:
    """Open an authority transaction for a step of signing in, which has no capability.

    It yields the person, locked and read afresh, with the proof.
    """
    with authority(code, actor=Actor.of(person)) as current:
        Person.lock([person.pk])
        locked = Person.objects.get(pk=person.pk)
        if locked.is_active and locked.get_session_auth_hash() != person.get_session_auth_hash():
            raise NotPermitted(_("This account has just been changed. Sign in again."))
        yield locked, current.prove(locked)
