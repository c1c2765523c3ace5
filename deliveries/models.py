from deliveries.ledger.models import Channel, Delivery, Endpoint, LateReply, Rest, Verdict
from deliveries.recipients.models import AddressBlock, Recipient, Tie

__all__ = [
    "AddressBlock",
    "Channel",
    "Delivery",
    "Endpoint",
    "LateReply",
    "Recipient",
    "Rest",
    "Tie",
    "Verdict",
]
