from django.utils.translation import gettext_lazy as _

from deliveries.letters.models import LetterBatch
from workbench.ui import formats
from workbench.ui.history.labels import Fact, numbered

NAMES = {"letterbatch": numbered(LetterBatch)}
FACTS = {
    "arrived": Fact(_("Arrived"), formats.yes_no),
    "letters": Fact(_("Letters"), formats.number),
}
