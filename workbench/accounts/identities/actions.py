from typing import Any

from django.utils.translation import gettext
from django.utils.translation import gettext_lazy as _

from workbench.accounts.actions import OwnAccount
from workbench.accounts.identities import queries, store
from workbench.authority.access import AccessContext
from workbench.authority.actions import FormAction, Outcome
from workbench.authority.models import Person
from workbench.authority.proofs import Proof
from workbench.authority.refusals import Conflict
from workbench.authority.scope import Grant
from workbench.people import store as people
from workbench.people.actions import AccessRemoval
from workbench.people.forms import ReasonForm


class LinkIdentity(OwnAccount):
    code = "account.link"
    done = _("Single sign-on linked")


class UnlinkIdentity(AccessRemoval):
    code = "account.unlink"
    label = _("Unlink single sign-on")
    done = _("Single sign-on unlinked")
    explanation = _(
        "They are signed out everywhere. That identity will not be linked by its email address "
        "again, but a new one at the provider can be."
    )
    form = ReasonForm
    template = FormAction.template
    exclusive = False  # It changes nobody's authority, so an import need not finish first.

    def check(self, access: AccessContext, person: Person, grant: Grant | None) -> None:
        super().check(access, person, grant)
        if not queries.identity_of(person):
            raise Conflict(_("This account is not linked."))

    def run(self, proof: Proof, person: Person, answers: dict[str, Any]) -> Outcome:
        store.unlink(queries.linked().get(person=person), proof=proof, reason=answers["reason"])
        people.end_sessions(person, proof=proof)
        message = gettext("%(name)s's account is unlinked.") % {"name": person}
        return Outcome(message, person.get_absolute_url())
