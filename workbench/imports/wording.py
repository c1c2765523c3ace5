from django.utils.translation import gettext_lazy as _

from workbench.imports.models import State
from workbench.journal.wording import FACTS, Fact
from workbench.pages import formats

FACTS.update(
    upload_state=Fact(_("State"), formats.choice(State)),
    file_digest=Fact(_("SHA-256")),
    new_rows=Fact(_("New rows"), formats.number),
    warnings_confirmed=Fact(_("Warnings confirmed"), formats.number),
)
