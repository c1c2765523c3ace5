from django.db import models
from django.utils.translation import gettext_lazy as _
from django.utils.translation import pgettext_lazy


class MessageState(models.TextChoices):
    """The state of a message's newest revision."""

    WRITTEN = "written", _("Awaiting approval")
    HELD = "held", _("Held")
    APPROVED = "approved", _("Approved")
    ISSUED = "issued", _("Issued")  # The ledger has it, and says whether it arrived.


# The only way from issued back to approved is through a new revision, so one is sent once.
TRANSITIONS: dict[str, list[MessageState]] = {
    MessageState.WRITTEN: [MessageState.WRITTEN, MessageState.HELD, MessageState.APPROVED],
    MessageState.HELD: [MessageState.WRITTEN, MessageState.HELD],
    MessageState.APPROVED: [MessageState.WRITTEN, MessageState.HELD, MessageState.ISSUED],
    MessageState.ISSUED: [MessageState.WRITTEN, MessageState.HELD],
}


class RevisionKind(models.TextChoices):
    """The action that made a revision. Each value is that action's code."""

    WRITE = "message.write", _("Written")
    EDIT = "message.edit", _("Edited")
    HOLD = "message.hold", _("Held")
    RELEASE = "message.release", pgettext_lazy("message", "Released")
