from django.utils.translation import gettext_lazy as _

from deliveries.legacy_commands.codes import LegacyClass, Meaning
from workbench.ui import formats
from workbench.ui.history.labels import EVENTS, FACTS, ROUTES, Fact

ROUTES["oldercommand"] = "older_command"
EVENTS["older.import"] = _("Imported from the older system")
EVENTS["older.match"] = _("Matched to a new agreement")
EVENTS["older.uncount"] = _("No longer counted, since the same payment was found not made")
EVENTS["older.stop"] = _("Sending stopped, since another command may have paid its month")
FACTS["older_meaning"] = Fact(_("The receipt means"), formats.choice(Meaning))
FACTS["older_class"] = Fact(_("Class"), formats.choice(LegacyClass))
