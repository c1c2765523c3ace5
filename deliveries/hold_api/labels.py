from django.utils.translation import gettext_lazy as _
from django.utils.translation import pgettext_lazy

from deliveries.hold_api.models import HoldState
from deliveries.protocol.problems import ProblemKind
from deliveries.protocol.wire import Operation
from workbench.ui import formats
from workbench.ui.history.labels import Fact

OPERATIONS = {
    Operation.CREATE.value: _("Reserve the payment"),
    Operation.RELEASE.value: pgettext_lazy("hold", "Cancel the reservation"),
    Operation.BIND.value: _("Confirm the payment"),
    Operation.SETTLE.value: _("Ask for a final answer"),
}
OUTCOMES = {
    **dict(HoldState.choices),
    HoldState.LIVE.value: pgettext_lazy("hold", "Reserved"),
    "committed": _("Was confirmed"),
    "noncommit": _("Was not confirmed"),
    ProblemKind.REFERENCE_TAKEN.slug: _("Refused: reference in use"),
    ProblemKind.HOLD_EXPIRED.slug: _("Refused: expired"),
    ProblemKind.HOLD_RELEASED.slug: _("Refused: canceled"),
    ProblemKind.ALREADY_BOUND.slug: _("Refused: already confirmed"),
    ProblemKind.INTENT_SETTLED.slug: _("Refused: final answer given"),
}

EVENTS = {"hold.answer": _("Request answered, with no change")}
FACTS = {
    "expires_at": Fact(_("Expires"), formats.instant),
    "bind_intent": Fact(_("Intent"), is_technical=True),
    "served_operation": Fact(_("Request"), formats.choice(OPERATIONS)),
    "served_outcome": Fact(_("Answer"), formats.choice(OUTCOMES)),
    "scopes": Fact(_("Permissions"), is_technical=True),
    "calls_a_minute": Fact(_("Most calls a minute"), formats.number),
    "public_key": Fact(_("Key"), is_technical=True),
}
