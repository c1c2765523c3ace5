from django.utils.translation import gettext_lazy as _

from cutover.restore.models import Restore
from deliveries.hold_api.models import HoldState
from workbench.ui import formats
from workbench.ui.history.labels import Fact, numbered

NAMES = {"restore": numbered(Restore)}
EVENTS = {
    "restore.forget": _("Everyone signed out, and waiting work stopped"),
    "restore.end_invitation": _("Invitation ended by a restore"),
    "restore.end_password": _("Old password turned off by a restore"),
    "restore.hold": _("Updated to match the partner's list"),
    "restore.noncommit": _("Recorded as not paid, from the partner's list"),
}
FACTS = {
    "restored_to": Fact(_("Restored to"), formats.instant),
    "made_unknown": Fact(_("Notices that may have been sent"), formats.number),
    "access_left": Fact(_("Confirmed with access still to take away"), formats.yes_no),
    "listed": Fact(_("Listed"), formats.number),
    "news": Fact(_("New to the workbench"), formats.number),
    "hold_state": Fact(_("State"), formats.choice(HoldState)),
}
