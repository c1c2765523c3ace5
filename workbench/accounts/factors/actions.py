from typing import Any

from django.conf import settings
from django.urls import reverse
from django.utils.translation import gettext
from django.utils.translation import gettext_lazy as _

from workbench.accounts.actions import OwnAccount
from workbench.accounts.factors import store
from workbench.accounts.factors.queries import authenticator_app
from workbench.accounts.sessions import require_recent
from workbench.authority.access import AccessContext
from workbench.authority.actions import FormAction, Outcome
from workbench.authority.actors import HOST, ActorKind
from workbench.authority.models import Person
from workbench.authority.proofs import Proof
from workbench.authority.refusals import Conflict
from workbench.authority.scope import Grant
from workbench.authority.transaction import authority
from workbench.people import store as people
from workbench.people.actions import AccessRemoval
from workbench.people.forms import ReasonForm
from workbench.people.queries import lock_by_username
from workbench.ui.requests import Request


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
    explanation = _("You will no longer be asked for a code, and your recovery codes will end.")
    is_dangerous = True

    def check(self, access: AccessContext, person: Person, grant: Grant | None) -> None:
        super().check(access, person, grant)
        if "totp" in settings.SIGN_IN_REQUIRES:
            raise Conflict(_("Everyone here needs one. You can move it to another app instead."))

    def run(self, proof: Proof, person: Person, answers: dict[str, Any]) -> Outcome:
        store.remove(person, proof=proof)
        return Outcome(gettext("Your second factor is removed."), reverse("account"))


class ResetFactor(AccessRemoval):
    """Also allowed on the command line, so that a lost phone cannot make a pause permanent."""

    code = "account.reset_factor"
    label = _("Reset the second factor")
    done = _("Second factor reset")
    explanation = _(
        "Make sure that it is they who ask. They are signed out everywhere, and can then sign in "
        "without a code and set up a new app."
    )
    form = ReasonForm
    template = FormAction.template
    open_to = (ActorKind.HOST,)
    exclusive = False  # It changes nobody's authority, so an import need not finish first.

    def check(self, access: AccessContext, person: Person, grant: Grant | None) -> None:
        if not access.is_machine:
            super().check(access, person, grant)
        _require_app(person)

    def run(self, proof: Proof, person: Person, answers: dict[str, Any]) -> Outcome:
        store.remove(person, proof=proof, reason=answers["reason"])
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
