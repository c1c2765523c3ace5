from django.db import models
from django.utils.translation import gettext_lazy as _


class ChannelName(models.TextChoices):
    EMAIL = "email", _("Email")
    TELEGRAM = "telegram", _("Telegram")
    LETTER = "letter", _("Letter")
    WEBHOOK = "webhook", _("Webhook")


# The channels that a recipient may have. A webhook goes to a partner's system, never to a person.
RECIPIENT_CHANNELS = [
    (medium.value, medium.label) for medium in ChannelName if medium != ChannelName.WEBHOOK
]


class DeliveryState(models.TextChoices):
    PREPARED = "prepared", _("Waiting to send")
    SENDING = "sending", _("Sending")
    DELIVERED = "delivered", _("Sent")
    AUDITED = "audited", _("Sent")
    REFUSED = "refused", _("Not sent")
    UNKNOWN = "unknown", _("May have been sent")
    CANCELLED = "cancelled", _("Canceled")
    LEGACY_UNKNOWN = "legacy_unknown", _("Old system may have sent it")


class FindingResult(models.TextChoices):
    """What a person found out about a delivery. Pages show it in place of the stored state."""

    ARRIVED = "arrived", _("Arrived")
    LOST = "lost", _("Did not arrive")


# Pages show this for a row that a restore stopped, since a supervisor may still choose to send it.
POSSIBLE_REPEAT = "possible_repeat"
OUTCOMES = dict(DeliveryState.choices + FindingResult.choices) | {
    POSSIBLE_REPEAT: _("Possible repeat")
}

# Nothing leads back to prepared or sending, so one row makes at most one provider call.
TRANSITIONS: dict[str, list[DeliveryState]] = {
    DeliveryState.PREPARED: [DeliveryState.SENDING, DeliveryState.CANCELLED],
    DeliveryState.SENDING: [DeliveryState.DELIVERED, DeliveryState.REFUSED, DeliveryState.UNKNOWN],
    DeliveryState.DELIVERED: [DeliveryState.AUDITED],
}


class Obstacle(models.TextChoices):
    """The reason why a message was canceled before any call to its provider."""

    NO_ADDRESS = "no_address", _("there is no address that may be used")
    DISABLED = "disabled", _("the recipient is disabled")
    SAFETY_HOLD = "safety_hold", _("the recipient is on a safety hold")
    CONSENT = "consent", _("consent was withdrawn")
    ADDRESS = "address", _("the address changed")
    OWNER = "owner", _("the staff contact changed")
    MOOT = "moot", _("it no longer applies")
    WITHDRAWN = "withdrawn", _("its approval was withdrawn")
    CORRECTED = "corrected", _("the record that it reported was corrected")
    OVERTAKEN = "overtaken", _("a later decision changed what it announces")
    OUTDATED = "outdated", _("its text is out of date")
    NOT_CAREGIVER = "not_caregiver", _("the recipient is no longer the caregiver")
    CHANGED = "changed", _("the recipient's details changed")
    OLDER_CLAIM = "older_claim", _("the old system may have sent it")
    RESTORED = "restored", _("it may repeat a notice sent before a restore")
    ARRIVED = "arrived", _("the first copy arrived after all")
    TOO_LONG = "too_long", _("it is too long for this channel")
    BOUNCED = "bounced", _("an earlier notice to this address did not arrive")
    RETURNED = "returned", _("a letter came back from their mailing address")
    DIED = "died", _("the recipient has died")
    ALIVE = "alive", _("it was written to the estate of someone who is alive")
    DEATH_UNCLEAR = "death_unclear", _("a death is on record, and nobody has said whose")
    REAL_ADDRESS = "real_address", _("a real recipient has this test recipient's address")
    BY_HAND = "by_hand", _("a supervisor stopped it")


# With these, the text is untrue, unapproved or meant for someone else, so it is never reissued.
OBSOLETE = (
    Obstacle.MOOT,
    Obstacle.CORRECTED,
    Obstacle.OVERTAKEN,
    Obstacle.WITHDRAWN,
    Obstacle.NOT_CAREGIVER,
)

MESSAGE_KIND = "message"  # The `Delivery.kind` of a message that staff wrote.
NOTE_SEPARATOR = "\n\n* * *\n\n"  # It stands between a notice's text and its standing note.
