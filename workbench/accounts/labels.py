from django.utils.translation import gettext_lazy as _

from workbench.ui import formats
from workbench.ui.history.labels import Fact

ROADS = {"password": _("A password"), "oidc": _("Single sign-on")}
FACTORS = {"totp": _("An authenticator app"), "recovery_codes": _("A recovery code")}
GROUNDS = {
    "email": _("A verified email address"),
    "session": _("Their own request"),
    "invitation": _("A password link"),
}

FACTS = {
    "road": Fact(_("With"), formats.choice(ROADS)),
    "second_factor": Fact(_("Second factor"), formats.choice(FACTORS)),
    "recovery_codes": Fact(_("Recovery codes left")),
    "provider": Fact(_("Provider"), is_technical=True),
    "provider_subject": Fact(_("Known there as"), is_technical=True),
    "linked_by": Fact(_("Linked by"), formats.choice(GROUNDS)),
}
