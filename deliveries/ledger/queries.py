import re
from collections.abc import Sequence
from typing import Any
from uuid import UUID

from django.conf import settings
from django.db.models import Case, Count, Exists, F, Min, OuterRef, Q, QuerySet, Value, When
from django.db.models.functions import Lower

from deliveries import liveness
from deliveries.codes import POSSIBLE_REPEAT, ChannelName, DeliveryState, FindingResult, Obstacle
from deliveries.ledger.models import (
    ELECTRONIC,
    Channel,
    CurrentFinding,
    Delivery,
    Endpoint,
    LateReply,
)
from workbench.database.search import Sought
from workbench.people.caseload import unrestricted
from workbench.tables.identifiers import clean_identifier

RECEIPTED = (DeliveryState.DELIVERED, DeliveryState.AUDITED)
MAY_HAVE_GONE = (*RECEIPTED, DeliveryState.UNKNOWN, DeliveryState.LEGACY_UNKNOWN)
NOT_SENT = (DeliveryState.REFUSED, DeliveryState.CANCELLED)

LATE_RECEIPT = Q(late_reply__state=DeliveryState.DELIVERED)
PRINTED = Q(channel=ChannelName.LETTER, state=DeliveryState.SENDING)
# A Message-ID and a webhook-id are each made from the row's attempt id, which has an index.
ATTEMPT = re.compile(r"[0-9a-f]{8}-?(?:[0-9a-f]{4}-?){3}[0-9a-f]{12}", re.IGNORECASE)
ADDRESS = re.compile(r"""[^\s<>()\[\],;:"]+@[^\s<>()\[\],;:"]*\w|^-?[0-9]+(?:/[0-9]+)?$""")


def found(*, arrived: bool) -> Q:
    """Match the rows whose newest finding has this result."""
    return Q(Exists(CurrentFinding.objects.filter(delivery=OuterRef("pk"), never_went=not arrived)))


def arrived() -> Q:
    """Match the rows with a receipt and no contrary finding, or found to have arrived."""
    return (Q(state__in=RECEIPTED) & ~found(arrived=False)) | found(arrived=True)


def outcome_expression() -> Case:
    """Return `Delivery.outcome` as an expression, for lists."""
    current_finding = CurrentFinding.objects.filter(delivery=OuterRef("pk"))
    receipt = LateReply.objects.filter(delivery=OuterRef("pk"), state=DeliveryState.DELIVERED)
    return Case(
        When(Exists(current_finding.filter(never_went=True)), then=Value(FindingResult.LOST.value)),
        When(Exists(current_finding), then=Value(FindingResult.ARRIVED.value)),
        When(Exists(receipt), then=Value(DeliveryState.DELIVERED.value)),
        When(obstacle=Obstacle.RESTORED, then=Value(POSSIBLE_REPEAT)),
        default=F("state"),
    )


def waiting(channel: str) -> QuerySet[Delivery]:
    return Delivery.objects.filter(state=DeliveryState.PREPARED, channel=channel)


def backlog(rows: QuerySet[Delivery]) -> dict[str, Any]:
    """Return a count and the oldest time, which an administrator may see without any case."""
    return rows.filter(unrestricted("case")).aggregate(rows=Count("pk"), since=Min("prepared_at"))


def sendable(channel: str, test_endpoints: Sequence[str] | None = None) -> QuerySet[Delivery]:
    """Return a channel's waiting rows, unless rehearsal or a disabled endpoint holds them back."""
    is_live = Exists(Channel.objects.filter(name=channel, is_live=True))
    if channel != ChannelName.WEBHOOK:
        return waiting(channel).filter(
            is_live | Q(recipient__is_test=True), recipient__isnull=False
        )
    if test_endpoints is None:
        test_endpoints = configured_test_endpoints()
    disabled = Endpoint.objects.filter(is_enabled=False).values("name")
    return (
        waiting(channel)
        .exclude(address__in=disabled)
        .filter(is_live | Q(address__in=test_endpoints))
    )


def configured_test_endpoints() -> list[str]:
    return [name for name, endpoint in settings.WEBHOOKS.items() if endpoint["is_test"]]


def disabled_endpoints() -> QuerySet[Endpoint]:
    return Endpoint.objects.filter(is_enabled=False, name__in=settings.WEBHOOKS)


def in_flight() -> int:
    """Count the calls that a pause waits for. It does not wait for a printed letter."""
    return (
        Delivery.objects.filter(state=DeliveryState.SENDING)
        .exclude(channel=ChannelName.LETTER)
        .count()
    )


def still_with_sender(rows: Sequence[Delivery]) -> set[int]:
    """Return the ids of rows whose sender is running and has not reported the call's result."""
    unfinished = {row.pk for row in rows if row.state == DeliveryState.SENDING}
    if unanswered := [row for row in rows if row.state == DeliveryState.UNKNOWN and row.sender]:
        running = liveness.running_ids()
        answered = set(
            LateReply.objects.filter(delivery__in=unanswered).values_list("pk", flat=True)
        )
        unfinished |= {row.pk for row in unanswered if row.sender in running} - answered
    return unfinished


def quoted_in(text: str) -> list[int]:
    """Return the ids of the deliveries whose address or Message-ID is quoted, as by a bounce."""
    text = clean_identifier(text)
    if attempt := ATTEMPT.search(text):
        named = Q(attempt=UUID(attempt[0]))
    elif address := ADDRESS.search(text):
        named = ELECTRONIC & Q(address_key=Lower(Value(address[0])))
    else:
        return []
    rows = Delivery.objects.alias(address_key=Lower("address")).filter(named)
    ids = list(rows.values_list("pk", flat=True))
    # An event's reissues keep its webhook-id.
    while attempt and ids and (reissue := _same_id_after(ids[-1])):
        ids.append(reissue)
    return ids


def _same_id_after(pk: int) -> int | None:
    same = Delivery.objects.filter(predecessor=pk, message_id=F("predecessor__message_id"))
    return same.values_list("pk", flat=True).first()


SEARCH_FIELDS: list[Sought] = ["case__search", "recipient__search", quoted_in]
