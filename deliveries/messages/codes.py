from django.db import models
from django.utils.translation import gettext_lazy as _
from django.utils.translation import pgettext_lazy

KIND = "message"  # Of its rows in the ledger.


class State(models.TextChoices):
    """That of a message's newest revision."""

    WRITTEN = "written", _("Awaiting approval")
    HELD = "held", _("Held")
    APPROVED = "approved", _("Approved")
    ISSUED = "issued", _("Issued")  # To the ledger, which says whether it arrived.


# The only way from issued back to approved is through a new revision, so one is sent once.
MOVES: dict[str, list[State]] = {
    State.WRITTEN: [State.WRITTEN, State.HELD, State.APPROVED],
    State.HELD: [State.WRITTEN, State.HELD],
    State.APPROVED: [State.WRITTEN, State.HELD, State.ISSUED],
    State.ISSUED: [State.WRITTEN, State.HELD],
}


class Step(models.TextChoices):
    """What made a revision. Each value is the code of its action."""

    WRITE = "message.write", _("Written")
    EDIT = "message.edit", _("Edited")
    HOLD = "message.hold", _("Held")
    RELEASE = "message.release", pgettext_lazy("message", "Released")
