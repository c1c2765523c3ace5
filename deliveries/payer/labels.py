from django.utils.translation import gettext_lazy as _

from deliveries.payer.codes import AttemptOutcome, PendingClass, Stage
from deliveries.payer.models import PendingCommand
from workbench.ui import formats
from workbench.ui.history.labels import Fact, numbered

STEPS = {
    "admission.admit": _("Queued for the payer"),
    "admission.binding": _("Reserved with the payer"),
    "admission.settling": _("Request for a final answer queued"),
    "admission.releasing": _("Cancellation of the reservation queued"),
    "admission.paid": _("Paid by the payer"),
}

NAMES = {"pendingcommand": numbered(PendingCommand)}
ROUTINE_EVENTS = {*STEPS, "pending.classify"}
EVENTS = {
    **STEPS,
    "admission.unpaid": _("Not paid by the payer"),
    "admission.block": _("Transfer blocked"),
}
FACTS = {
    "pending_class": Fact(_("Decision"), formats.choice(PendingClass)),
    "admission_stage": Fact(_("Status"), formats.choice(Stage)),
    "attempt_outcome": Fact(_("Outcome"), formats.choice(AttemptOutcome)),
}
