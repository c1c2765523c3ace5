from django.utils.translation import gettext_lazy as _

from workbench.ui import formats
from workbench.ui.history.labels import Fact

FACTS = {
    "message_revision": Fact(_("Revision")),
    "revision_digest": Fact(_("Digest"), lambda digest, policy: digest[:12]),
    "note_from": Fact(_("From"), formats.day),
}
