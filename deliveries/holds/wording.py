from django.utils.translation import gettext_lazy as _
from django.utils.translation import pgettext_lazy

from deliveries.holds.models import State
from deliveries.holds.store import ANSWERED
from deliveries.protocol.problems import Kind
from deliveries.protocol.wire import Operation
from workbench.journal.wording import EVENTS, FACTS, ROUTES, Fact
from workbench.pages import formats

OPERATIONS = {
    Operation.CREATE.value: _("Create"),
    Operation.RELEASE.value: pgettext_lazy("hold", "Release"),
    Operation.BIND.value: _("Bind"),
    Operation.SETTLE.value: _("Settle"),
}
OUTCOMES = {
    **dict(State.choices),
    State.LIVE.value: pgettext_lazy("hold", "Held"),
    "committed": _("Committed"),
    "noncommit": _("Noncommit"),
    Kind.REFERENCE_TAKEN.slug: _("Refused: reference taken"),
    Kind.HOLD_EXPIRED.slug: _("Refused: expired"),
    Kind.HOLD_RELEASED.slug: _("Refused: released"),
    Kind.ALREADY_BOUND.slug: _("Refused: already bound"),
    Kind.INTENT_SETTLED.slug: _("Refused: intent settled"),
}

ROUTES.update(hold="hold", receipt="served_command", client="client", organization="organization")
EVENTS[ANSWERED] = _("Command answered with no change")
FACTS.update(
    expires_at=Fact(_("Expires"), formats.instant),
    bind_intent=Fact(_("Intent")),
    served_operation=Fact(_("Command"), formats.choice(OPERATIONS)),
    served_outcome=Fact(_("Answer"), formats.choice(OUTCOMES)),
    scopes=Fact(_("Scopes")),
    calls_a_minute=Fact(_("Most calls a minute"), formats.number),
    public_key=Fact(_("Key")),
)
