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
ENDED = (Stage.PAID, Stage.UNPAID)

# Each unresolved stage has one command, and ends with it.
SENDS = {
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
    """Whose turn it is to do something with a command."""

    WAITING = "waiting", _("Waiting to be sent")
    SENDING = "sending", _("In flight")
    CONCLUDED = "concluded", _("Awaiting its next step")
    BLOCKED = "blocked", _("Blocked")
    DONE = "done", _("Done")


OPEN = (CommandState.WAITING, CommandState.SENDING, CommandState.CONCLUDED, CommandState.BLOCKED)


class AttemptOutcome(models.TextChoices):
    """What one attempt showed."""

    ACCEPTED = "accepted", _("Accepted")
    REFUSED = "refused", _("Refused")  # For good, in a way that the protocol has a next step for.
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
    """The classes that a person can give. Paid and not paid are for the payer alone to prove."""

    RECOVERY = "recovery", _("Reconciled recovery")
    QUARANTINE = "quarantine", _("Quarantine")


class EndReason(models.TextChoices):
    """Why an admission did not end with its own bind."""

    CHANGED = "changed", _("The payment changed before it was fenced")
    NONCOMMIT = "noncommit", _("The payer settled it as not committed")
    CLOSED = "closed", _("Its blocker was closed by hand")
