from django.db import models
from django.utils.translation import gettext_lazy as _

from deliveries.protocol.wire import Operation


class Stage(models.TextChoices):
    """How far an admission has come."""

    HOLDING = "holding", _("Asking for a hold")
    BINDING = "binding", _("Fenced: binding")
    SETTLING = "settling", _("Fenced: settling")
    RELEASING = "releasing", _("Giving up the hold")
    PAID = "paid", _("Paid")
    UNPAID = "unpaid", _("Not paid")


FENCED = (Stage.BINDING, Stage.SETTLING)
UNRESOLVED = (Stage.HOLDING, *FENCED, Stage.RELEASING)
STAGE_MOVES = {
    "holding": ["holding", "binding", "releasing", "paid", "unpaid"],
    "binding": ["binding", "paid", "settling"],
    "settling": ["settling", "paid", "releasing"],
    "releasing": ["releasing", "paid", "unpaid"],
}

# Each unresolved stage sends one command, and ends when that command does.
STAGE_OPERATIONS = {
    Stage.HOLDING: Operation.CREATE,
    Stage.BINDING: Operation.BIND,
    Stage.SETTLING: Operation.SETTLE,
    Stage.RELEASING: Operation.RELEASE,
}
OPERATIONS = {
    Operation.CREATE.value: _("Hold"),
    Operation.BIND.value: _("Bind"),
    Operation.SETTLE.value: _("Settle"),
    Operation.RELEASE.value: _("Release the hold"),
}


class CommandState(models.TextChoices):
    """Whose turn it is to act on a command: the sender's, the next stage's or a person's."""

    WAITING = "waiting", _("Waiting to be sent")
    SENDING = "sending", _("In flight")
    CONCLUDED = "concluded", _("Awaiting its next step")
    BLOCKED = "blocked", _("Blocked")
    DONE = "done", _("Done")


OPEN = (CommandState.WAITING, CommandState.SENDING, CommandState.CONCLUDED, CommandState.BLOCKED)
# The worker is not busy with a command in these states, so a person may redirect it.
IDLE = (CommandState.WAITING, CommandState.BLOCKED)
COMMAND_MOVES = {
    "waiting": ["waiting", "sending", "concluded", "done"],
    "sending": ["waiting", "concluded", "blocked", "done"],
    "concluded": ["done", "blocked"],
    "blocked": ["waiting", "concluded", "done"],
}


class AttemptOutcome(models.TextChoices):
    """What one attempt showed."""

    ACCEPTED = "accepted", _("Accepted")
    REFUSED = "refused", _("Refused")  # Final, and the protocol has a next step for it.
    DENIED = "denied", _("Denied")
    CONFLICT = "conflict", _("Conflict")
    UNAVAILABLE = "unavailable", _("Unavailable")
    AMBIGUOUS = "ambiguous", _("Ambiguous")


OUTCOME_TONES = {
    "accepted": "good",
    "denied": "bad",
    "conflict": "bad",
    "unavailable": "warn",
    "ambiguous": "warn",
}


class PendingClass(models.TextChoices):
    """The classes that release staff can give. Only the payer can prove paid or not paid."""

    RECOVERY = "recovery", _("Reconciled recovery")
    QUARANTINE = "quarantine", _("Quarantine")


class EndReason(models.TextChoices):
    """Why an admission did not end with its own bind."""

    CHANGED = "changed", _("The payment changed before it was fenced")
    NONCOMMIT = "noncommit", _("The payer settled it as not committed")
    CLOSED = "closed", _("Its blocker was closed by hand")


class Remedy(models.TextChoices):
    """What a person should do about a blocked admission."""

    QUARANTINE = "quarantine", _("Release staff put it in quarantine. Ask them to classify it")
    RIVAL = "rival", _("An older command may have paid its month. Have it classified, or settle")
    FAULT = "fault", _("Its next step failed here. Have the host read the log, then send it again")
    SETTINGS = "settings", _("Have the host restore its payer and client, then send it again")
    RESTORE = "restore", _("Ask the payer to restore this workbench's access, then send it again")
    TAKEN = "taken", _("The payer has another hold for this. Ask if it was paid, then close this")
    SETTLE = "settle", _("Ask the payer to settle it")
    MEND = "mend", _("Show the payer's operator its last reply, then send it again")
    ASK = "ask", _("Show the payer's operator its last reply, then send it again or close this")
