"""Imports the models that live in topic packages, because Django looks for them only here."""

from deliveries.ledger.models import (
    Channel,
    CurrentFinding,
    Delivery,
    Endpoint,
    LateReply,
    PossibleRepeat,
    SendDelay,
)
from deliveries.letters.models import LetterBatch, Sheet
from deliveries.recipients.models import AddressBlock, Recipient, Tie

__all__ = [
    "AddressBlock",
    "Channel",
    "CurrentFinding",
    "Delivery",
    "Endpoint",
    "LateReply",
    "LetterBatch",
    "PossibleRepeat",
    "Recipient",
    "SendDelay",
    "Sheet",
    "Tie",
]
