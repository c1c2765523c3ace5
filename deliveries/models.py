from deliveries.ledger.models import (
    Channel,
    CurrentFinding,
    Delivery,
    Endpoint,
    LateReply,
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
    "Recipient",
    "SendDelay",
    "Sheet",
    "Tie",
]
