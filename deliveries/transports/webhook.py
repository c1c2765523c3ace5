"""Events, signed as the Standard Webhooks specification says."""

import standardwebhooks
from django.conf import settings
from django.utils import timezone

from deliveries.codes import ChannelName, DeliveryState
from deliveries.ledger.models import Delivery
from deliveries.transports.contract import ProviderQueue, SendResult
from deliveries.transports.http import Host, HttpConnection, Reply

GONE = 410


class Webhook:
    """One endpoint. Each has a sender of its own, so that a dead one holds up no other."""

    is_configured = True

    def __init__(self, name: str) -> None:
        endpoint = settings.WEBHOOKS[name]
        self.queue = ProviderQueue(ChannelName.WEBHOOK, name, is_test=endpoint["is_test"])
        self.host = Host(endpoint["url"])
        self.signer = standardwebhooks.Webhook(endpoint["secret"])
        self.identity = f"{self.host} takes connections."

    def connection(self) -> "WebhookConnection":
        return WebhookConnection(self)


class WebhookConnection(HttpConnection):
    def __init__(self, endpoint: Webhook) -> None:
        super().__init__(endpoint.host)
        self.signer = endpoint.signer

    async def send(self, row: Delivery, *, deadline: float) -> SendResult:
        now = timezone.now().replace(microsecond=0)
        headers = {
            "webhook-id": row.message_id,
            "webhook-timestamp": str(int(now.timestamp())),
            "webhook-signature": self.signer.sign(row.message_id, now, row.body),
        }
        reply = await self.post(
            self.host.url, row.body.encode(), deadline=deadline, headers=headers
        )
        return reply if isinstance(reply, SendResult) else read(reply)


def read(reply: Reply) -> SendResult:
    """Return what a reply means. Its body is not kept, as an error page can repeat the URL."""
    if 200 <= reply.status < 300:
        return SendResult(DeliveryState.DELIVERED, str(reply))
    return SendResult(
        DeliveryState.REFUSED if 400 <= reply.status < 500 else DeliveryState.UNKNOWN,
        str(reply),
        retry_after=reply.retry_after,
        is_gone=reply.status == GONE,
    )
