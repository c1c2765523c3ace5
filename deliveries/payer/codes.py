from django.db import models
from django.utils.translation import gettext_lazy as _

from deliveries.protocol.wire import Operation


class Stage(models.TextChoices):
    """How far an admission has come."""

    HOLDING = "holding", _("Queued")
    BINDING = "binding", _("Waiting for the payer")
    SETTLING = "settling", _("Waiting for a final answer")
    RELEASING = "releasing", _("Canceling the reservation")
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
    Operation.CREATE.value: _("Reserve the payment"),
    Operation.BIND.value: _("Confirm the payment"),
    Operation.SETTLE.value: _("Ask for a final answer"),
    Operation.RELEASE.value: _("Cancel the reservation"),
}


class CommandState(models.TextChoices):
    """Whose turn it is to act on a command: the sender's, the next stage's or a person's."""

    WAITING = "waiting", _("Waiting to send")
    SENDING = "sending", _("Sending")
    CONCLUDED = "concluded", _("Answered")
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
    DENIED = "denied", _("Access denied")
    CONFLICT = "conflict", _("Records disagree")
    UNAVAILABLE = "unavailable", _("Payer unavailable")
    AMBIGUOUS = "ambiguous", _("No clear answer")


OUTCOME_TONES = {
    "accepted": "good",
    "denied": "bad",
    "conflict": "bad",
    "unavailable": "warn",
    "ambiguous": "warn",
}


class PendingClass(models.TextChoices):
    """The classes that release staff can give. Only the payer can prove paid or not paid."""

    RECOVERY = "recovery", _("Continue after the pause")
    QUARANTINE = "quarantine", _("Held back")


class EndReason(models.TextChoices):
    """Why an admission did not end with its own bind."""

    CHANGED = "changed", _("The payment changed before it was confirmed")
    NONCOMMIT = "noncommit", _("The payer says that it did not pay")
    CLOSED = "closed", _("A finance officer asked the payer and recorded the answer")


class Remedy(models.TextChoices):
    """What a person should do about a blocked admission."""

    QUARANTINE = (
        "quarantine",
        _("Release staff held it back during a pause. Ask them to let it continue"),
    )
    RIVAL = (
        "rival",
        _("The old system may have paid this month. Have that checked, or ask for a final answer"),
    )
    FAULT = (
        "fault",
        _("The workbench had an error. Ask IT staff to check the log, then send it again"),
    )
    SETTINGS = (
        "settings",
        _("The payer settings have changed. Ask IT staff to put them back, then send it again"),
    )
    RESTORE = "restore", _("Ask the payer to restore your agency's access, then send it again")
    TAKEN = (
        "taken",
        _(
            "The payer already has a reservation for this payment. Ask whether it was paid, then "
            "record the payer's answer"
        ),
    )
    SETTLE = "settle", _("The payer's records disagree with ours. Ask for a final answer")
    MEND = (
        "mend",
        _("Give the payer's staff its last reply. Then send it again"),
    )
    ASK = (
        "ask",
        _("Give the payer's staff its last reply. Then send it again, or record their answer"),
    )
