from django.utils.translation import gettext_lazy as _

from deliveries.payer.codes import AttemptOutcome, PendingClass, Stage
from deliveries.payer.models import PendingCommand
from workbench.ui import formats
from workbench.ui.history.labels import Fact, numbered

STEPS = {
    "admission.admit": _("Admitted for the payer"),
    "admission.binding": _("Held, and fenced"),
    "admission.settling": _("Sent for settlement"),
    "admission.releasing": _("Hold being given up"),
    "admission.paid": _("Paid by the payer"),
}

NAMES = {"pendingcommand": numbered(PendingCommand)}
ROUTINE_EVENTS = {*STEPS, "pending.classify"}
EVENTS = {
    **STEPS,
    "admission.unpaid": _("Not paid by the payer"),
    "admission.block": _("Command blocked"),
}
FACTS = {
    "pending_class": Fact(_("Class"), formats.choice(PendingClass)),
    "admission_stage": Fact(_("Now"), formats.choice(Stage)),
    "attempt_outcome": Fact(_("Outcome"), formats.choice(AttemptOutcome)),
}
