"""The actions on how a person signs in. A pause allows them all."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from django.conf import settings
from django.http import HttpRequest
from django.urls import reverse
from django.utils.translation import gettext
from django.utils.translation import gettext_lazy as _

from workbench.accounts import store
from workbench.accounts.queries import authenticator_app, identity_of, linked
from workbench.authority.access import AccessContext
from workbench.authority.actions import Action
from workbench.authority.actors import HOST, Actor, ActorKind
from workbench.authority.forms import FormAction, Outcome
from workbench.authority.models import Person
from workbench.authority.proofs import Proof
from workbench.authority.refusals import Conflict, NotPermitted
from workbench.authority.scope import Grant
from workbench.authority.transaction import authority
from workbench.people import store as people
from workbench.people.actions.staff import AccessRemoval
from workbench.people.forms import ReasonForm
from workbench.people.queries import lock_by_username
from workbench.ui import sessions
from workbench.ui.requests import Request

RECENT_SECONDS = 10 * 60


class OwnAccount(Action[Person]):
    """An action that only the owner of an enabled account may take."""

    subject = Person
    open_to = (ActorKind.PERSON,)
    allowed_during_pause = True

    def check(self, access: AccessContext, person: Person, grant: Grant | None) -> None:
        if person != access.person:
            raise NotPermitted(_("You can do this only to your own account."))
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
    done = _("Password storage made more secure")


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


def is_recent(request: HttpRequest) -> bool:
    return sessions.age(request.session) < RECENT_SECONDS


def require_recent(request: HttpRequest) -> None:
    """Require a recent sign-in, so that an unlocked screen is not enough to take an account."""
    if not is_recent(request):
        raise NotPermitted(
            _("Sign in again first. For this, you must have signed in within the last ten minutes.")
        )


class EnrollApp(OwnAccount):
    code = "account.enrol"
    done = _("Authenticator app set up")


class UseCode(OwnAccount):
    """Using a recovery code. An app's code is journaled with the sign-in that it completes."""

    code = "account.use_code"
    done = _("Recovery code used")


class OwnFactorAction(OwnAccount, FormAction[Person]):
    def check(self, access: AccessContext, person: Person, grant: Grant | None) -> None:
        super().check(access, person, grant)
        _require_app(person)

    def screen(self, request: Request) -> None:
        require_recent(request)


class RenewCodes(OwnFactorAction):
    code = "account.renew_codes"
    label = _("Make new recovery codes")
    done = _("New recovery codes made")
    explanation = _("The codes that you have now will stop working.")

    def run(self, proof: Proof, person: Person, answers: dict[str, Any]) -> Outcome:
        store.renew_codes(person, proof=proof)
        return Outcome(gettext("Your earlier codes no longer work."), reverse("recovery_codes"))


class RemoveFactor(OwnFactorAction):
    code = "account.remove_factor"
    label = _("Remove the second factor")
    done = _("Second factor removed")
    explanation = _(
        "You will no longer be asked for a code, and your recovery codes will stop working."
    )
    is_dangerous = True

    def check(self, access: AccessContext, person: Person, grant: Grant | None) -> None:
        super().check(access, person, grant)
        if "totp" in settings.SIGN_IN_REQUIRES:
            raise Conflict(_("Everyone here needs one. You can move it to another app instead."))

    def run(self, proof: Proof, person: Person, answers: dict[str, Any]) -> Outcome:
        store.remove_factors(person, proof=proof)
        return Outcome(gettext("Your second factor is removed."), reverse("account"))


class SignInRemoval(AccessRemoval):
    form = ReasonForm
    template = FormAction.template
    exclusive = False  # It changes nobody's authority, so an import need not finish first.


class ResetFactor(SignInRemoval):
    """Also allowed on the command line, so that a lost phone cannot make a pause permanent."""

    code = "account.reset_factor"
    label = _("Reset the second factor")
    done = _("Second factor reset")
    explanation = _(
        "First make sure that the request really came from them. They are signed out "
        "everywhere, and can then sign in without a code and set up a new app."
    )
    open_to = (ActorKind.HOST,)

    def check(self, access: AccessContext, person: Person, grant: Grant | None) -> None:
        if not access.is_machine:
            super().check(access, person, grant)
        _require_app(person)

    def run(self, proof: Proof, person: Person, answers: dict[str, Any]) -> Outcome:
        store.remove_factors(person, proof=proof, reason=answers["reason"])
        people.end_sessions(person, proof=proof)
        message = gettext("%(name)s's second factor is reset.") % {"name": person}
        return Outcome(message, person.get_absolute_url())


def reset_by_host(username: str, *, reason: str) -> Outcome:
    with authority(ResetFactor.code, actor=HOST) as current:
        person = lock_by_username(username)
        return ResetFactor().run(current.prove(person), person, {"reason": reason})


def _require_app(person: Person) -> None:
    if not authenticator_app(person):
        raise Conflict(_("This account has no second factor."))


class LinkIdentity(OwnAccount):
    code = "account.link"
    done = _("Single sign-on linked")


class UnlinkIdentity(SignInRemoval):
    code = "account.unlink"
    label = _("Unlink single sign-on")
    done = _("Single sign-on unlinked")
    explanation = _(
        "They are signed out everywhere. To link the same single sign-on account again, "
        "they need their password or a password link."
    )

    def check(self, access: AccessContext, person: Person, grant: Grant | None) -> None:
        super().check(access, person, grant)
        if not identity_of(person):
            raise Conflict(_("This account is not linked."))

    def run(self, proof: Proof, person: Person, answers: dict[str, Any]) -> Outcome:
        store.unlink(linked().get(person=person), proof=proof, reason=answers["reason"])
        people.end_sessions(person, proof=proof)
        message = gettext("%(name)s's account is unlinked.") % {"name": person}
        return Outcome(message, person.get_absolute_url())
