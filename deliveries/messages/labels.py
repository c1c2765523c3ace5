from django.utils.translation import gettext_lazy as _

from workbench.ui import formats
from workbench.ui.history.labels import Fact

ROUTES = {"message": "message"}
FACTS = {
    "message_revision": Fact(_("Revision")),
    "revision_digest": Fact(_("Digest"), lambda digest, policy: digest[:12]),
    "note_from": Fact(_("From"), formats.day),
    "recipient_owner": Fact(_("Owner")),
    "recipient_office": Fact(_("Office")),
    "recipient_enabled": Fact(_("Enabled"), formats.yes_no),
    "safety_hold": Fact(_("Safety hold"), formats.yes_no),
}
