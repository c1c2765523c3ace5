from django.utils.translation import gettext_lazy as _

from deliveries.legacy_commands.models import LegacyClass, Meaning, OlderCommand
from workbench.ui import formats
from workbench.ui.history.labels import Fact, numbered

NAMES = {"oldercommand": numbered(OlderCommand)}
EVENTS = {
    "older.import": _("Imported from the old system"),
    "older.match": _("Matched to a new agreement"),
    "older.uncount": _("No longer counted, since the same payment was found not made"),
    "older.stop": _("Sending stopped, since another payment may cover its month"),
}
FACTS = {
    "older_meaning": Fact(_("The receipt means"), formats.choice(Meaning)),
    "older_class": Fact(_("Status"), formats.choice(LegacyClass)),
}
