from typing import Any

from django.utils.translation import gettext
from django.utils.translation import gettext_lazy as _

from deliveries.codes import Medium
from deliveries.ledger import queries, store
from deliveries.ledger.models import Endpoint
from workbench.authority.access import AccessContext, Grant
from workbench.authority.actions import Action, FormAction, Outcome
from workbench.authority.actors import ActorKind
from workbench.authority.proofs import Proof
from workbench.authority.refusals import Conflict
from workbench.authority.roles import Level, Role
from workbench.authority.rules import grants_for
from workbench.people.forms import ReasonForm


class Claim(Action[None]):
    code = "delivery.claim"
    done = _("Messages claimed")
    open_to = (ActorKind.SYSTEM,)
    finds_by_key = True


class Finish(Action[None]):
    """Records the outcome of what was in flight, which a pause admits."""

    code = "delivery.finish"
    done = _("Outcomes recorded")
    open_to = (ActorKind.SYSTEM,)
    allowed_during_pause = finds_by_key = True


class Bounce(Action[None]):
    """Records a bounce for an address that the mail server said does not exist."""

    code = "delivery.bounce"
    done = _("Bounces recorded")
    open_to = (ActorKind.SYSTEM,)


class EnableEndpoint(FormAction[Endpoint]):
    code = "endpoint.enable"
    label = _("Enable again")
    done = _("Webhook endpoint enabled")
    explanation = _(
        "Its server said that it is gone for good, so first ask the partner whether it is back. "
        "An event that it refused is in Needs attention, for a supervisor to reissue."
    )
    subject = Endpoint
    minimum_levels = {Role.ADMINISTRATOR: Level.STATE}
    form = ReasonForm
    template = "deliveries/enable_endpoint.html"

    def check(self, access: AccessContext, endpoint: Endpoint, grant: Grant | None) -> None:
        if endpoint.is_enabled:
            raise Conflict(_("This endpoint is already enabled."))

    def context(self, access: AccessContext, endpoint: Endpoint) -> dict[str, Any]:
        if endpoint.is_enabled or not grants_for(access, self.code):
            return {}
        return {
            "waiting": queries.backlog(
                queries.waiting(Medium.WEBHOOK).filter(address=endpoint.name)
            )
        }

    def run(self, proof: Proof, endpoint: Endpoint, answers: dict[str, Any]) -> Outcome:
        store.enable_endpoint(endpoint, proof=proof, reason=answers["reason"])
        return Outcome(gettext("%s is enabled.") % endpoint, endpoint.get_absolute_url())
