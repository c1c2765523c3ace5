"""The roles that people hold, and the levels of the offices at which they hold them."""

from django.db import models
from django.utils.translation import gettext_lazy as _
from django.utils.translation import pgettext_lazy


class Role(models.TextChoices):
    CASEWORKER = "caseworker", _("Caseworker")
    SUPERVISOR = "supervisor", _("Supervisor")
    FINANCE = "finance", _("Finance")
    AUDITOR = "auditor", _("Auditor")
    RELEASE = "release", _("Release")
    ADMINISTRATOR = "administrator", _("Administrator")


class Level(models.TextChoices):
    COUNTY = "county", _("County")
    REGIONAL = "regional", _("Regional")
    STATE = "state", pgettext_lazy("level of office", "State")


RANK: dict[str, int] = {level: rank for rank, level in enumerate(Level)}

CASE_READERS = (Role.CASEWORKER, Role.SUPERVISOR, Role.FINANCE, Role.AUDITOR)
CASE_OWNERS = (Role.CASEWORKER, Role.SUPERVISOR)
