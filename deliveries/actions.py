from deliveries import events
from deliveries.ledger import actions as ledger
from deliveries.ledger import channels
from deliveries.recipients import actions as recipients
from deliveries.recipients import switches

__all__ = ["channels", "events", "ledger", "recipients", "switches"]
