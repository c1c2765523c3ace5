from django.utils.translation import gettext_lazy as _

from deliveries.payer.codes import AttemptOutcome, PendingClass, Stage
from workbench.ui import formats
from workbench.ui.history.labels import EVENTS, FACTS, MINOR, ROUTES, Fact

STEPS = {
    "admission.admit": _("Admitted for the payer"),
    "admission.binding": _("Held, and fenced"),
    "admission.settling": _("Sent for settlement"),
    "admission.releasing": _("Hold being given up"),
    "admission.paid": _("Paid by the payer"),
}

ROUTES["admission"] = "admission"
ROUTES["pendingcommand"] = "pending_command"
MINOR.update(STEPS, ["pending.classify"])
EVENTS.update(STEPS)
EVENTS.update(
    {"admission.unpaid": _("Not paid by the payer"), "admission.block": _("Command blocked")}
)
FACTS.update(
    pending_class=Fact(_("Class"), formats.choice(PendingClass)),
    admission_stage=Fact(_("Now"), formats.choice(Stage)),
    attempt_outcome=Fact(_("Outcome"), formats.choice(AttemptOutcome)),
)
