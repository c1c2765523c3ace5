from django.utils.translation import gettext_lazy as _

from workbench.imports.models import UploadState
from workbench.ui import formats
from workbench.ui.history.labels import Fact

FACTS = {
    "upload_state": Fact(_("State"), formats.choice(UploadState)),
    "file_digest": Fact(_("SHA-256"), is_technical=True),
    "new_rows": Fact(_("New rows"), formats.number),
    "warnings_confirmed": Fact(_("Warnings confirmed"), formats.number),
}
