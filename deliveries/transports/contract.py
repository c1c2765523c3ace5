"""What the sender asks of a channel. A transport never retries and never touches the database."""

from __future__ import annotations

import re
from typing import NamedTuple, Protocol

from django.db.models import CharField, F, Func, QuerySet, Value
from django.db.models.functions import Now
from django.utils.translation import gettext_noop

from deliveries.codes import ChannelName, DeliveryState
from deliveries.ledger import queries
from deliveries.ledger.models import Delivery, Rest

CONNECT_SECONDS = 10
LONGEST_REPLY = 1000
TOO_LATE = gettext_noop("The sender's time ran out before it could call.")


class SendResult(NamedTuple):
    state: DeliveryState  # Delivered, refused or unknown.
    reply: str
    is_recipient_failure: bool = (
        False  # The failure is this address's own, so other rows may go on.
    )
    retry_after: float = 0
    is_gone: bool = False  # The endpoint wants nothing more.

    @property
    def is_provider_failure(self) -> bool:
        return self.state != DeliveryState.DELIVERED and not self.is_recipient_failure


class Unreachable(Exception):
    """No line could be made ready, so nothing is claimed and the channel rests."""


class Connection(Protocol):
    """One connection, which carries one message at a time."""

    @property
    def is_ready(self) -> bool: ...

    async def get_ready(self) -> None:
        """Do all that can fail without a message, or raise `Unreachable`."""

    async def send(self, row: Delivery, *, deadline: float) -> SendResult:
        """Write nothing once the event loop's clock has passed the deadline."""

    async def close(self) -> None: ...


class Transport(Protocol):
    queue: ProviderQueue

    @property
    def is_configured(self) -> bool: ...

    @property
    def identity(self) -> str:
        """Who is spoken to and as whom, once a line has been ready."""

    def line(self) -> Connection: ...


def with_code(code: int | None, text: str) -> str:
    """Return a provider's reply with its status code in front, unless it starts with that code."""
    if code is None or re.match(rf"{code}\b", text):
        return text
    return f"{code} {text}"


def storable(reply: str, *secrets: str) -> str:
    """A provider can echo a secret, or send bytes that PostgreSQL's text cannot hold."""
    for secret in filter(None, secrets):
        reply = reply.replace(secret, "[hidden]")
    return reply.encode(errors="replace").decode().replace("\0", "")[:LONGEST_REPLY]


class ProviderQueue(NamedTuple):
    """One provider's queue: a channel, or one endpoint of the webhook channel."""

    channel: str
    endpoint: str = ""
    per_second: float = 0  # With none, there is no limit.
    is_test: bool = False  # An endpoint that is sent to in rehearsal.

    @property
    def name(self) -> str:
        return f"{self.channel}:{self.endpoint}" if self.endpoint else str(self.channel)

    @property
    def spaces_chats(self) -> bool:
        return self.channel == ChannelName.TELEGRAM and self.per_second > 0

    def rows(self, state: DeliveryState) -> QuerySet[Delivery]:
        rows = Delivery.objects.filter(state=state, channel=self.channel)
        return rows.filter(address=self.endpoint) if self.endpoint else rows

    def sendable(self) -> QuerySet[Delivery]:
        rows = queries.sendable(self.channel, [self.endpoint] if self.is_test else [])
        if self.spaces_chats:
            resting = Rest.objects.filter(ends_at__gt=Now()).values("name")
            chat = Func(
                F("address"), Value("/"), 1, function="split_part", output_field=CharField()
            )
            rows = rows.alias(chat=chat).exclude(chat__in=resting)
        # Not by id alone, or the planner may walk the primary key past all that was ever sent.
        rows = rows.order_by("prepared_at", "pk")
        return rows.filter(address=self.endpoint) if self.endpoint else rows
