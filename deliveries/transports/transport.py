"""What the sender asks of a channel. A transport never retries and never touches the database."""

import re
from typing import NamedTuple, Protocol

from django.utils.translation import gettext_noop

from deliveries.codes import DeliveryState
from deliveries.ledger.lanes import Lane
from deliveries.ledger.models import Delivery

CONNECT_SECONDS = 10
LONGEST_REPLY = 1000
TOO_LATE = gettext_noop("The sender's time ran out before it could call.")


class Result(NamedTuple):
    state: DeliveryState  # Delivered, refused or unknown.
    reply: str
    is_personal: bool = False  # The failure is this address's own, so other rows may go on.
    retry_after: float = 0
    is_gone: bool = False  # The endpoint wants nothing more.

    @property
    def is_trouble(self) -> bool:
        return self.state != DeliveryState.DELIVERED and not self.is_personal


class Unreachable(Exception):
    """No line could be made ready, so nothing is claimed and the channel rests."""


class Line(Protocol):
    """One connection, which carries one message at a time."""

    @property
    def is_ready(self) -> bool: ...

    async def get_ready(self) -> None:
        """Do all that can fail without a message, or raise `Unreachable`."""

    async def send(self, row: Delivery, *, deadline: float) -> Result:
        """Write nothing once the event loop's clock has passed the deadline."""

    async def close(self) -> None: ...


class Transport(Protocol):
    lane: Lane

    @property
    def is_configured(self) -> bool: ...

    @property
    def identity(self) -> str:
        """Who is spoken to and as whom, once a line has been ready."""

    def line(self) -> Line: ...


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
