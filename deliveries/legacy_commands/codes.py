from django.db import models
from django.utils.translation import gettext_lazy as _


class Direction(models.TextChoices):
    SENT = "sent", _("Sent")
    SERVED = "served", _("Served")


class LegacyClass(models.TextChoices):
    """The four classes, and the two half-way points of those that take two people."""

    QUARANTINE = "quarantine", _("Quarantine")
    RECOVERY = "recovery", _("Reconciled recovery")
    SUCCESS = "success", _("Proven success")
    PROPOSED = "proposed", _("Awaiting a second approver")
    NOT_DONE = "not_done", _("Proven not done")
    READ = "read", _("Receipt read, awaiting a second person")


class Meaning(models.TextChoices):
    """What a person says that a receipt means, when it proves nothing by itself."""

    PAID = "paid", _("The payment was made")
    NOT_PAID = "not_paid", _("The payment was not made, and never will be")


ORIGIN_PREFIX = "older:"  # A block, a payment or a resend names a command by this and its id.
PROVEN = (LegacyClass.SUCCESS, LegacyClass.NOT_DONE)
TONES = {
    "quarantine": "bad",
    "recovery": "warn",
    "proposed": "warn",
    "read": "warn",
    "success": "good",
}

AGREE = "older.agree"  # Agreeing with a reading of a receipt can record either proven class.
# The action that records each class.
RECORDED_BY = {
    LegacyClass.QUARANTINE: "older.quarantine",
    LegacyClass.RECOVERY: "older.recovery",
    LegacyClass.SUCCESS: "older.success",
    LegacyClass.PROPOSED: "older.not_done",
    LegacyClass.NOT_DONE: "older.approve",
    LegacyClass.READ: "older.read_receipt",
}
