from django.utils.translation import gettext_lazy as _

from workbench.authority.refusals import Conflict, TryLater


class PreviewStale(Conflict):
    code = "sweep-preview-stale"


class PreviewExpired(Conflict):
    code = "sweep-preview-expired"
    sentence = _("A preview lasts 30 minutes, and only on the day it was made. Make a new one.")


class PreviewSpent(Conflict):
    code = "sweep-preview-spent"
    sentence = _("This sweep has already been started.")


class SweepRunning(TryLater):
    code = "sweep-running"
    sentence = _("Another sweep is running. Try again when it has finished.")


class LeaseLost(Conflict):
    code = "sweep-lease-lost"
    sentence = _("This run has already been ended.")
