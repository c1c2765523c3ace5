"""When a provider may be called. Rests are in the database, so that all workers keep to them."""

from collections.abc import Sequence
from datetime import timedelta
from typing import NamedTuple

from django.db import connection
from django.db.models.functions import Now

from deliveries.codes import DeliveryState
from deliveries.ledger.models import Delivery, Rest
from deliveries.transports.contract import ProviderQueue
from workbench.authority.proofs import Proof
from workbench.database import prepared

LOCK_SPACE = 0x57424C4E
LONGEST_BACKOFF_SECONDS, LONGEST_REST_SECONDS = 300, 24 * 60 * 60
BURST_SECONDS = 0.2
# Telegram allows one message a second to a chat, and twenty a minute to a group.
CHAT_SECONDS, GROUP_SECONDS = 1, 3

PACE = """
    SELECT coalesce(max(strikes), 0),
        greatest(extract(epoch FROM max(ends_at) - clock_timestamp()), 0)::float
    FROM deliveries_rest WHERE name IN (%(name)s::text, %(name)s::text || '/pace')
"""
REST = """
    INSERT INTO deliveries_rest AS rest (name, ends_at, strikes, reason)
    SELECT name, clock_timestamp() + length, %s, %s
    FROM unnest(%s::text[], %s::interval[]) AS asked(name, length)
    ON CONFLICT (name) DO UPDATE SET ends_at = greatest(rest.ends_at, excluded.ends_at),
        strikes = excluded.strikes, reason = excluded.reason
"""


class Pace(NamedTuple):
    strikes: int  # How many rests in a row the provider's failures have earned.
    wait: float

    def allows(self, queue: ProviderQueue, most: int) -> int:
        if self.wait:
            return 0
        if self.strikes:
            # Each try can cost a row, so one goes at a time until one gets through.
            return 0 if queue.rows(DeliveryState.SENDING).exists() else min(most, 1)
        return (
            min(most, max(1, int(queue.per_second * BURST_SECONDS))) if queue.per_second else most
        )


def pace(queue: ProviderQueue) -> Pace:
    return Pace(*prepared.run(PACE, {"name": queue.name})[0])


def take_turn(queue: ProviderQueue) -> Pace:
    """Workers take turns only at a queue that has a limit, or is in trouble."""
    if not queue.per_second and not (free := pace(queue)).strikes:
        return free
    return _locked_pace(queue)


def one_for_each_chat(rows: Sequence[Delivery]) -> list[Delivery]:
    first: dict[str, Delivery] = {}
    for row in rows:
        first.setdefault(_chat(row), row)
    return list(first.values())


def spend(queue: ProviderQueue, rows: Sequence[Delivery], *, proof: Proof) -> float:
    """Rest for as long as these rows take at the queue's rate, and say how long that is."""
    proof.require("delivery.claim")
    if not (queue.per_second and rows):
        return 0
    seconds = len(rows) / queue.per_second
    rests = {f"{queue.name}/pace": seconds}
    if queue.spaces_chats:
        Rest.objects.filter(name__regex=r"^-?\d+$", ends_at__lt=Now()).delete()
        rests |= {c: GROUP_SECONDS if c.startswith("-") else CHAT_SECONDS for c in map(_chat, rows)}
    _rest(rests)
    return seconds


def strike(queue: ProviderQueue, reason: str, *, at_least: float, proof: Proof) -> None:
    """Rest twice as long as last time. Calls that fail together count once."""
    proof.require("delivery.finish")
    now = _locked_pace(queue)
    strikes = max(1, now.strikes if now.wait else now.strikes + 1)
    backoff = min(2 ** min(strikes - 1, 20), LONGEST_BACKOFF_SECONDS)
    _rest({queue.name: min(max(backoff, at_least), LONGEST_REST_SECONDS)}, strikes, reason)


def forgive(queue: ProviderQueue, *, proof: Proof) -> None:
    """A message got through. One that was in flight before the rest began proves nothing."""
    proof.require("delivery.finish")
    _locked_pace(queue)
    Rest.objects.filter(name=queue.name, ends_at__lt=Now()).delete()


def _locked_pace(queue: ProviderQueue) -> Pace:
    with connection.cursor() as cursor:
        cursor.execute(f"SELECT pg_advisory_xact_lock({LOCK_SPACE}, hashtext(%s))", [queue.name])
    return pace(queue)


def _rest(seconds: dict[str, float], strikes: int = 0, reason: str = "") -> None:
    lengths = [timedelta(seconds=each) for each in seconds.values()]
    with connection.cursor() as cursor:
        cursor.execute(REST, [strikes, reason, list(seconds), lengths])


def _chat(row: Delivery) -> str:
    return row.address.partition("/")[0]
