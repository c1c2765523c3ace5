from django.utils.translation import gettext_lazy as _
from django.utils.translation import pgettext_lazy

from deliveries.hold_api.models import HoldState
from deliveries.protocol.problems import ProblemKind
from deliveries.protocol.wire import Operation
from workbench.ui import formats
from workbench.ui.history.labels import Fact

OPERATIONS = {
    Operation.CREATE.value: _("Create"),
    Operation.RELEASE.value: pgettext_lazy("hold", "Release"),
    Operation.BIND.value: _("Bind"),
    Operation.SETTLE.value: _("Settle"),
}
OUTCOMES = {
    **dict(HoldState.choices),
    HoldState.LIVE.value: pgettext_lazy("hold", "Held"),
    "committed": _("Committed"),
    "noncommit": _("Noncommit"),
    ProblemKind.REFERENCE_TAKEN.slug: _("Refused: reference taken"),
    ProblemKind.HOLD_EXPIRED.slug: _("Refused: expired"),
    ProblemKind.HOLD_RELEASED.slug: _("Refused: released"),
    ProblemKind.ALREADY_BOUND.slug: _("Refused: already bound"),
    ProblemKind.INTENT_SETTLED.slug: _("Refused: intent settled"),
}

EVENTS = {"hold.answer": _("Command answered with no change")}
FACTS = {
    "expires_at": Fact(_("Expires"), formats.instant),
    "bind_intent": Fact(_("Intent")),
    "served_operation": Fact(_("Command"), formats.choice(OPERATIONS)),
    "served_outcome": Fact(_("Answer"), formats.choice(OUTCOMES)),
    "scopes": Fact(_("Scopes")),
    "calls_a_minute": Fact(_("Most calls a minute"), formats.number),
    "public_key": Fact(_("Key")),
}
