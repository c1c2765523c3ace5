"""Which rows a sender may take, and when. Delays are stored, so that every worker obeys them."""

from collections.abc import Sequence
from datetime import timedelta
from typing import NamedTuple

from django.db import connection
from django.db.models import CharField, F, Func, QuerySet, Value
from django.db.models.functions import Now

from deliveries.codes import ChannelName, DeliveryState
from deliveries.ledger import queries
from deliveries.ledger.models import Delivery, SendDelay
from deliveries.transports.contract import ProviderQueue
from workbench.authority.proofs import Proof
from workbench.database import prepared

LOCK_SPACE = 0x57424C4E
MAX_BACKOFF_SECONDS, MAX_DELAY_SECONDS = 300, 24 * 60 * 60
BURST_SECONDS = 0.2
# Telegram allows one message a second to a chat, and twenty a minute to a group.
CHAT_SECONDS, GROUP_SECONDS = 1, 3

READ_DELAY = """
    SELECT coalesce(max(strikes), 0),
        greatest(extract(epoch FROM max(ends_at) - clock_timestamp()), 0)::float
    FROM deliveries_rest WHERE name IN (%(name)s::text, %(name)s::text || '/pace')
"""
EXTEND_DELAYS = """
    INSERT INTO deliveries_rest AS delay (name, ends_at, strikes, reason)
    SELECT name, clock_timestamp() + length, %s, %s
    FROM unnest(%s::text[], %s::interval[]) AS asked(name, length)
    ON CONFLICT (name) DO UPDATE SET ends_at = greatest(delay.ends_at, excluded.ends_at),
        strikes = excluded.strikes, reason = excluded.reason
"""


class Pace(NamedTuple):
    failures: int  # How many times in a row the provider has failed.
    wait: float  # Seconds until it may be called again.

    def allows(self, queue: ProviderQueue, limit: int) -> int:
        """Return how many rows may be claimed now, up to the limit."""
        if self.wait:
            return 0
        if self.failures:
            # Each try can cost a row, so one goes at a time until one gets through.
            return 0 if being_sent(queue).exists() else min(limit, 1)
        if queue.per_second:
            return min(limit, max(1, int(queue.per_second * BURST_SECONDS)))
        return limit


def being_sent(queue: ProviderQueue) -> QuerySet[Delivery]:
    rows = Delivery.objects.filter(state=DeliveryState.SENDING, channel=queue.channel)
    return rows.filter(address=queue.endpoint) if queue.endpoint else rows


def claimable(queue: ProviderQueue) -> QuerySet[Delivery]:
    """Return the queue's rows that may be sent now, oldest first."""
    rows = queries.sendable(queue.channel, [queue.endpoint] if queue.is_test else [])
    if limits_each_chat(queue):
        delayed = SendDelay.objects.filter(ends_at__gt=Now()).values("name")
        chat = Func(F("address"), Value("/"), 1, function="split_part", output_field=CharField())
        rows = rows.alias(chat=chat).exclude(chat__in=delayed)
    rows = rows.order_by("prepared_at", "pk")  # The order of the indexes of waiting rows.
    return rows.filter(address=queue.endpoint) if queue.endpoint else rows


def pace(queue: ProviderQueue) -> Pace:
    return Pace(*prepared.run(READ_DELAY, {"name": queue.name})[0])


def pace_for_claim(queue: ProviderQueue) -> Pace:
    """Return the queue's pace, under its lock if it has a rate limit or is failing."""
    if not queue.per_second and not (unlocked := pace(queue)).failures:
        return unlocked
    return _locked_pace(queue)


def limits_each_chat(queue: ProviderQueue) -> bool:
    return queue.channel == ChannelName.TELEGRAM and queue.per_second > 0


def one_for_each_chat(rows: Sequence[Delivery]) -> list[Delivery]:
    first: dict[str, Delivery] = {}
    for row in rows:
        first.setdefault(_chat(row), row)
    return list(first.values())


def apply_rate_limit(queue: ProviderQueue, rows: Sequence[Delivery], *, proof: Proof) -> float:
    """Delay the queue for as long as these rows take at its rate, and return the seconds."""
    proof.require("delivery.claim")
    if not (queue.per_second and rows):
        return 0
    seconds = len(rows) / queue.per_second
    delays = {f"{queue.name}/pace": seconds}
    if limits_each_chat(queue):
        SendDelay.objects.filter(name__regex=r"^-?\d+$", ends_at__lt=Now()).delete()
        for chat in map(_chat, rows):
            delays[chat] = GROUP_SECONDS if chat.startswith("-") else CHAT_SECONDS
    _extend_delays(delays)
    return seconds


def back_off(queue: ProviderQueue, reason: str, *, at_least: float, proof: Proof) -> None:
    """Delay the queue twice as long as last time. Calls that fail together count once."""
    proof.require("delivery.finish")
    current = _locked_pace(queue)
    failures = max(1, current.failures if current.wait else current.failures + 1)
    backoff = min(2 ** min(failures - 1, 20), MAX_BACKOFF_SECONDS)
    _extend_delays({queue.name: min(max(backoff, at_least), MAX_DELAY_SECONDS)}, failures, reason)


def end_backoff(queue: ProviderQueue, *, proof: Proof) -> None:
    """Forget the queue's failures after a delivery, unless its delay is still running.

    A message that was in flight before the delay began proves nothing about the provider.
    """
    proof.require("delivery.finish")
    _locked_pace(queue)
    SendDelay.objects.filter(name=queue.name, ends_at__lt=Now()).delete()


def _locked_pace(queue: ProviderQueue) -> Pace:
    with connection.cursor() as cursor:
        cursor.execute(f"SELECT pg_advisory_xact_lock({LOCK_SPACE}, hashtext(%s))", [queue.name])
    return pace(queue)


def _extend_delays(seconds: dict[str, float], failures: int = 0, reason: str = "") -> None:
    lengths = [timedelta(seconds=each) for each in seconds.values()]
    with connection.cursor() as cursor:
        cursor.execute(EXTEND_DELAYS, [failures, reason, list(seconds), lengths])


def _chat(row: Delivery) -> str:
    return row.address.partition("/")[0]
