from django.utils.translation import gettext_lazy as _

from workbench.ui.history.labels import Fact

EVENTS = {"policy.upgrade": _("Policy updated for a new version of the workbench")}
FACTS = {"settings_added": Fact(_("Added"), is_technical=True)}
