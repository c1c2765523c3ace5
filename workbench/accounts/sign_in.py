from typing import Any

from allauth.account.adapter import DefaultAccountAdapter
from django.contrib.auth.signals import user_logged_in, user_logged_out
from django.dispatch import receiver
from django.http import HttpRequest
from django.utils.translation import gettext_lazy as _

from workbench.authority.actions import Action
from workbench.authority.actors import Actor, ActorKind
from workbench.authority.models import Person
from workbench.authority.transaction import authority
from workbench.pages import sessions


class AccountAdapter(DefaultAccountAdapter):
    def is_open_for_signup(self, request: HttpRequest) -> bool:
        return False

    def add_message(self, *args: Any, **kwargs: Any) -> None:
        """The banner is for what an action did; signing in needs no announcement."""


class SignIn(Action[Person]):
    code = "account.sign_in"
    done = _("Signed in")
    open_to = (ActorKind.PERSON,)
    admitted = True


class SignOut(SignIn):
    code = "account.sign_out"
    done = _("Signed out")


@receiver(user_logged_in)
def signed_in(request: HttpRequest, user: Person, **kwargs: Any) -> None:
    sessions.begin(request.session)
    _record(SignIn.code, user)


@receiver(user_logged_out)
def signed_out(request: HttpRequest, user: Person | None, **kwargs: Any) -> None:
    # The entry's hint has their sockets check the session, which must be gone by then.
    request.session.flush()
    if user:
        _record(SignOut.code, user)


def _record(code: str, person: Person) -> None:
    with authority(code, actor=Actor.of(person)) as current:
        current.prove(person).record(person)
