from django.utils.translation import gettext_lazy as _
from django.utils.translation import pgettext_lazy

from workbench.authority.roles import Level, Role
from workbench.ui import formats
from workbench.ui.history.labels import Fact

EVENTS = {
    "account.cancel_link": _("Password link canceled, because the person who made it lost access"),
    "grant.widen": _("An office was moved into their region"),
    "grant.narrow": _("An office was moved out of their region"),
    "case.carry_access": _("Imported as restricted"),
}
FACTS = {
    "code": Fact(_("Code")),
    "level": Fact(_("Level"), formats.choice(Level)),
    "parent": Fact(_("Under")),
    "phone": Fact(_("Phone")),
    "mailing_address": Fact(_("Mailing address")),
    "hours": Fact(_("Hours")),
    "username": Fact(_("Username")),
    "full_name": Fact(_("Name")),
    "link_from": Fact(_("Link made by")),
    "closed": Fact(pgettext_lazy("office", "Closed"), formats.yes_no),
    "email": Fact(_("Email")),
    "role": Fact(_("Role"), formats.choice(Role)),
    "office": Fact(_("Office")),
    "restricted_to": Fact(_("Restricted to")),
    "enabled": Fact(_("Enabled"), formats.yes_no),
}
