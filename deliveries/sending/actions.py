from datetime import datetime
from typing import Any

from django.db.models import Max, Q
from django.utils.translation import gettext
from django.utils.translation import gettext_lazy as _

from deliveries.codes import ChannelName
from deliveries.ledger import queries
from deliveries.ledger.models import Channel, Delivery, Endpoint
from deliveries.ledger.queries import arrived
from deliveries.sending import channels
from workbench.authority.access import AccessContext
from workbench.authority.actions import Action
from workbench.authority.actors import ActorKind
from workbench.authority.forms import ActionForm, FormAction, Outcome
from workbench.authority.proofs import Proof
from workbench.authority.refusals import Conflict
from workbench.authority.roles import Level, Role
from workbench.authority.rules import grants_for
from workbench.authority.scope import Grant
from workbench.forms.fields import NoteField
from workbench.people.forms import ReasonForm

NO_TEST_MESSAGE = _(
    "No test notice has been sent by this channel. Ask a supervisor to mark a test recipient and "
    "send them a notice. Come back when you have seen it arrive."
)
NO_TEST_EVENT = _(
    "No event has been sent to a test endpoint. Mark an endpoint as a test in the settings, and "
    "change a test agreement's status. Come back when the partner has received the event."
)


class Claim(Action[None]):
    code = "delivery.claim"
    done = _("Notices picked up for sending")
    open_to = (ActorKind.SYSTEM,)
    finds_by_key = True


class Finish(Action[None]):
    """Records the results of calls that were in flight, so it is allowed during a pause."""

    code = "delivery.finish"
    done = _("Outcomes recorded")
    open_to = (ActorKind.SYSTEM,)
    allowed_during_pause = finds_by_key = True


class Bounce(Action[None]):
    """Records a bounce for an address that the mail server said does not exist."""

    code = "delivery.bounce"
    done = _("Bounces recorded")
    open_to = (ActorKind.SYSTEM,)


class GoLiveForm(ActionForm):
    reason = NoteField(
        label=_("How you tested it"),
        help_text=_(
            "Say who tested it and when, which test recipient got the notice, and what they saw. "
            "An automated test is not enough. The history keeps your answer."
        ),
    )


class GoLive(FormAction[Channel]):
    code = "channel.go_live"
    label = _("Go live")
    done = _("Channel taken live")
    subject = Channel
    minimum_levels = {Role.ADMINISTRATOR: Level.STATE}
    form = GoLiveForm
    template = "channels/go_live.html"
    exclusive = is_dangerous = True

    def check(self, access: AccessContext, channel: Channel, grant: Grant | None) -> None:
        if channel.is_live:
            raise Conflict(_("This channel is already live."))
        if not tested_at(channel):
            raise Conflict(
                NO_TEST_EVENT if channel.name == ChannelName.WEBHOOK else NO_TEST_MESSAGE
            )

    def context(self, access: AccessContext, channel: Channel) -> dict[str, Any]:
        if channel.is_live or not grants_for(access, self.code):
            return {}
        return {
            "is_set_up": channels.is_configured(channel.name),
            "waiting": queries.backlog(queries.waiting(channel.name)),
            "tested_at": tested_at(channel),
        }

    def run(self, proof: Proof, channel: Channel, answers: dict[str, Any]) -> Outcome:
        channels.set_mode(channel, is_live=True, proof=proof, reason=answers["reason"])
        return Outcome(gettext("%s is live.") % channel, channel.get_absolute_url())


class Rehearse(FormAction[Channel]):
    code = "channel.rehearse"
    label = _("Return to rehearsal")
    done = _("Channel returned to rehearsal")
    explanation = _("Only test recipients will get notices. Everyone else's will wait.")
    subject = Channel
    minimum_levels = {Role.ADMINISTRATOR: Level.STATE}
    form = ReasonForm
    exclusive = allowed_during_pause = True

    def check(self, access: AccessContext, channel: Channel, grant: Grant | None) -> None:
        if not channel.is_live:
            raise Conflict(_("This channel is already in rehearsal."))

    def run(self, proof: Proof, channel: Channel, answers: dict[str, Any]) -> Outcome:
        channels.set_mode(channel, is_live=False, proof=proof, reason=answers["reason"])
        return Outcome(gettext("%s is in rehearsal.") % channel, channel.get_absolute_url())


class EnableEndpoint(FormAction[Endpoint]):
    code = "endpoint.enable"
    label = _("Enable again")
    done = _("Webhook endpoint enabled")
    explanation = _(
        "The partner's system said that this endpoint is gone for good, so first ask the partner "
        "whether it is back. A supervisor can send refused events again from Needs attention."
    )
    subject = Endpoint
    minimum_levels = {Role.ADMINISTRATOR: Level.STATE}
    form = ReasonForm
    template = "channels/enable_endpoint.html"

    def check(self, access: AccessContext, endpoint: Endpoint, grant: Grant | None) -> None:
        if endpoint.is_enabled:
            raise Conflict(_("This endpoint is already enabled."))

    def context(self, access: AccessContext, endpoint: Endpoint) -> dict[str, Any]:
        if endpoint.is_enabled or not grants_for(access, self.code):
            return {}
        return {
            "waiting": queries.backlog(
                queries.waiting(ChannelName.WEBHOOK).filter(address=endpoint.name)
            )
        }

    def run(self, proof: Proof, endpoint: Endpoint, answers: dict[str, Any]) -> Outcome:
        channels.enable_endpoint(endpoint, proof=proof, reason=answers["reason"])
        return Outcome(gettext("%s is enabled.") % endpoint, endpoint.get_absolute_url())


def tested_at(channel: Channel) -> datetime | None:
    """Return when a test message last arrived by this channel, if one ever did."""
    endpoints = queries.configured_test_endpoints()
    is_webhook = channel.name == ChannelName.WEBHOOK
    to_a_test = Q(address__in=endpoints) if is_webhook else Q(recipient__is_test=True)
    tests = Delivery.objects.filter(arrived(), to_a_test, channel=channel.name)
    latest: datetime | None = tests.aggregate(at=Max("moved_at"))["at"]
    return latest
