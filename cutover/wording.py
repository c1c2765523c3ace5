from django.utils.translation import gettext_lazy as _

from workbench.journal.wording import EVENTS, FACTS, ROUTES, Fact
from workbench.pages import formats

ROUTES["release"] = "release"
EVENTS["cutover.join"] = _("Pause joined")
EVENTS["cutover.supersede"] = _("Ended by a restore")
FACTS["checkpoint_at"] = Fact(_("Checkpoint"), formats.instant)
