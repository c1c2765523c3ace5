from django.utils.translation import gettext_lazy as _

from workbench.ui import formats
from workbench.ui.history.labels import FACTS, ROUTES, Fact

ROUTES.update(letterbatch="letter_batch")
FACTS.update(
    arrived=Fact(_("Arrived"), formats.yes_no),
    letters=Fact(_("Letters"), formats.number),
)
