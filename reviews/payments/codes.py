from django.db import models
from django.utils.translation import gettext_lazy as _
from django.utils.translation import pgettext_lazy


class PaymentKind(models.TextChoices):
    MONTHLY = "monthly", _("Monthly payment")
    TOP_UP = "top_up", _("Top-up")
    REISSUE = "reissue", _("Replacement payment")
    SECOND = "second", _("Second payment, made elsewhere")


class PaymentState(models.TextChoices):
    DUE = "due", pgettext_lazy("payment", "Due")
    RELEASED = "released", _("Released")  # It is fenced until it is settled.
    DISBURSED = "disbursed", _("Paid")
    RETURNED = "returned", _("Returned by the bank")
    VOID = "void", _("Void")


# The money left the agency, even if the bank then sent it back.
PAID_OUT = (PaymentState.DISBURSED, PaymentState.RETURNED)
# The money has yet to leave.
UNSETTLED = (PaymentState.DUE, PaymentState.RELEASED)
# The family has the money, or is about to get it.
PAID_OR_TO_PAY = (*UNSETTLED, PaymentState.DISBURSED)
# The payee id of a payment that was made elsewhere, when nothing says whom it went to.
UNKNOWN_PAYEE = "unknown"


class QueueState(models.TextChoices):
    """Why a month is in the queue."""

    WAITING = "waiting", _("Being recalculated")
    FENCED = "fenced", _("Waiting for an earlier payment")
    OLD = "old", _("A change goes back over a year")
    FAILED = "failed", _("Could not be calculated")


# The worker leaves these months until a finance officer has them recalculated.
STUCK = (QueueState.OLD, QueueState.FAILED)


class Difference(models.TextChoices):
    """How a monthly payment differs from the month before's."""

    NEW = "new", _("New")
    STOPPED = "stopped", _("Stopped")
    MORE = "more", _("More")
    LESS = "less", _("Less")
    PAYEE = "payee", _("Another payee")


class BatchState(models.TextChoices):
    RELEASED = "released", _("Awaiting the bank")
    DISBURSED = "disbursed", _("Paid")
    WITHDRAWN = "withdrawn", _("Withdrawn")


class AdjustmentStage(models.TextChoices):
    """How far an adjustment has come."""

    OPEN = "open", _("Open")
    PROPOSED = "proposed", _("Awaiting approval")
    RESOLVED = "resolved", _("Resolved")
    SUPERSEDED = "superseded", _("Replaced")


UNRESOLVED = (AdjustmentStage.OPEN, AdjustmentStage.PROPOSED)


class AdjustmentProgress(models.TextChoices):
    """What has become of a recovery or a write-off since it was approved."""

    TO_CONFIRM = "to_confirm", _("To confirm")
    TO_COLLECT = "to_collect", _("To collect")
    REPAID = "repaid", _("Repaid")
    UNCOLLECTED = "uncollected", _("No longer collected")
    LAPSED = "lapsed", _("No longer applies")


# The statuses of an approved recovery that is not finished, and then those of any approved one.
RECOVERING = (AdjustmentProgress.TO_CONFIRM, AdjustmentProgress.TO_COLLECT)
RECOVERY_STATUSES = (*RECOVERING, AdjustmentProgress.REPAID, AdjustmentProgress.UNCOLLECTED)


class Resolution(models.TextChoices):
    TOP_UP = "top_up", _("Top-up")
    REISSUE = "reissue", _("Pay again")
    RECOVERY = "recovery", _("Recovery")
    WRITE_OFF = "write_off", _("Write-off")


# The resolutions that make a payment, of the kind with the same name.
PAYING = (Resolution.TOP_UP, Resolution.REISSUE)
