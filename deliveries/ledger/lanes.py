"""When a provider may be called. Rests are in the database, so that all workers keep to them."""

from collections.abc import Sequence
from datetime import timedelta
from typing import NamedTuple

from django.db import connection
from django.db.models import CharField, F, Func, QuerySet, Value
from django.db.models.functions import Now

from deliveries.codes import DeliveryState, Medium
from deliveries.ledger import queries
from deliveries.ledger.models import Delivery, Rest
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


class Lane(NamedTuple):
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
        return self.channel == Medium.TELEGRAM and self.per_second > 0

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


class Pace(NamedTuple):
    strikes: int  # How many rests in a row the provider's failures have earned.
    wait: float

    def allows(self, lane: Lane, most: int) -> int:
        if self.wait:
            return 0
        if self.strikes:
            # Each try can cost a row, so one goes at a time until one gets through.
            return 0 if lane.rows(DeliveryState.SENDING).exists() else min(most, 1)
        return min(most, max(1, int(lane.per_second * BURST_SECONDS))) if lane.per_second else most


def pace(lane: Lane) -> Pace:
    return Pace(*prepared.run(PACE, {"name": lane.name})[0])


def take_turn(lane: Lane) -> Pace:
    """Workers take turns only at a lane that has a limit, or is in trouble."""
    if not lane.per_second and not (free := pace(lane)).strikes:
        return free
    return _locked_pace(lane)


def one_for_each_chat(rows: Sequence[Delivery]) -> list[Delivery]:
    first: dict[str, Delivery] = {}
    for row in rows:
        first.setdefault(_chat(row), row)
    return list(first.values())


def spend(lane: Lane, rows: Sequence[Delivery], *, proof: Proof) -> float:
    """Rest for as long as these rows take at the lane's rate, and say how long that is."""
    proof.require("delivery.claim")
    if not (lane.per_second and rows):
        return 0
    seconds = len(rows) / lane.per_second
    rests = {f"{lane.name}/pace": seconds}
    if lane.spaces_chats:
        Rest.objects.filter(name__regex=r"^-?\d+$", ends_at__lt=Now()).delete()
        rests |= {c: GROUP_SECONDS if c.startswith("-") else CHAT_SECONDS for c in map(_chat, rows)}
    _rest(rests)
    return seconds


def strike(lane: Lane, reason: str, *, at_least: float, proof: Proof) -> None:
    """Rest twice as long as last time. Calls that fail together count once."""
    proof.require("delivery.finish")
    now = _locked_pace(lane)
    strikes = max(1, now.strikes if now.wait else now.strikes + 1)
    backoff = min(2 ** min(strikes - 1, 20), LONGEST_BACKOFF_SECONDS)
    _rest({lane.name: min(max(backoff, at_least), LONGEST_REST_SECONDS)}, strikes, reason)


def forgive(lane: Lane, *, proof: Proof) -> None:
    """A message got through. One that was in flight before the rest began proves nothing."""
    proof.require("delivery.finish")
    _locked_pace(lane)
    Rest.objects.filter(name=lane.name, ends_at__lt=Now()).delete()


def _locked_pace(lane: Lane) -> Pace:
    with connection.cursor() as cursor:
        cursor.execute(f"SELECT pg_advisory_xact_lock({LOCK_SPACE}, hashtext(%s))", [lane.name])
    return pace(lane)


def _rest(seconds: dict[str, float], strikes: int = 0, reason: str = "") -> None:
    lengths = [timedelta(seconds=each) for each in seconds.values()]
    with connection.cursor() as cursor:
        cursor.execute(REST, [strikes, reason, list(seconds), lengths])


def _chat(row: Delivery) -> str:
    return row.address.partition("/")[0]
