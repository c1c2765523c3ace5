from django.utils.translation import gettext_lazy as _

from cutover.restore.models import Restore
from deliveries.hold_api.models import HoldState
from workbench.ui import formats
from workbench.ui.history.labels import Fact, numbered

NAMES = {"restore": numbered(Restore)}
EVENTS = {
    "restore.forget": _("Sessions, forms, jobs and waiting messages ended"),
    "restore.end_invitation": _("Invitation ended by a restore"),
    "restore.end_password": _("Old password turned off by a restore"),
    "restore.hold": _("Brought into line with the partner's list"),
    "restore.noncommit": _("Settled as not committed, by the partner's list"),
}
FACTS = {
    "restored_to": Fact(_("Restored to"), formats.instant),
    "made_unknown": Fact(_("Messages that may have gone"), formats.number),
    "access_left": Fact(_("Confirmed with access still to take away"), formats.yes_no),
    "listed": Fact(_("Listed"), formats.number),
    "news": Fact(_("Not known until then"), formats.number),
    "hold_state": Fact(_("State"), formats.choice(HoldState)),
}
