from deliveries.ledger.models import Channel, Delivery, Endpoint, LateReply, Rest, Verdict
from deliveries.letters.models import LetterBatch, Sheet
from deliveries.recipients.models import AddressBlock, Recipient, Tie

__all__ = [
    "AddressBlock",
    "Channel",
    "Delivery",
    "Endpoint",
    "LateReply",
    "LetterBatch",
    "Recipient",
    "Rest",
    "Sheet",
    "Tie",
    "Verdict",
]
