import re
from collections.abc import Iterator, Sequence
from typing import Any
from uuid import UUID

from django.conf import settings
from django.db.models import Count, Exists, F, Min, OuterRef, Q, QuerySet, Value
from django.db.models.functions import Lower

from deliveries import liveness
from deliveries.codes import ChannelName, DeliveryState
from deliveries.ledger.models import (
    ELECTRONIC,
    LATER_FACTS,
    LATER_OUTCOMES,
    Channel,
    CurrentFinding,
    Delivery,
    Endpoint,
    LateReply,
)
from workbench.database.cases import first_match_in_sql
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


def with_outcome(rows: QuerySet[Delivery]) -> QuerySet[Any]:
    """Annotate each row with `Delivery.outcome`, as `outcome_now`."""
    outcome = first_match_in_sql(LATER_OUTCOMES, default="state")
    return rows.alias(**LATER_FACTS).annotate(outcome_now=outcome)


def waiting(channel: str) -> QuerySet[Delivery]:
    return Delivery.objects.filter(state=DeliveryState.PREPARED, channel=channel)


def backlog(rows: QuerySet[Delivery]) -> dict[str, Any]:
    """Return a count and the oldest time, which an administrator may see without any case."""
    return rows.filter(unrestricted("case")).aggregate(rows=Count("pk"), since=Min("prepared_at"))


def sendable(channel: str, test_endpoints: Sequence[str] | None = None) -> QuerySet[Delivery]:
    """Return a channel's waiting rows, unless rehearsal or a disabled endpoint holds them back."""
    is_live = Exists(Channel.objects.filter(name=channel, is_live=True))
    rows = waiting(channel)
    if channel != ChannelName.WEBHOOK:
        return rows.filter(is_live | Q(recipient__is_test=True), recipient__isnull=False)
    if test_endpoints is None:
        test_endpoints = configured_test_endpoints()
    disabled = Endpoint.objects.filter(is_enabled=False).values("name")
    return rows.exclude(address__in=disabled).filter(is_live | Q(address__in=test_endpoints))


def configured_test_endpoints() -> list[str]:
    return [name for name, endpoint in settings.WEBHOOKS.items() if endpoint["is_test"]]


def disabled_endpoints() -> QuerySet[Endpoint]:
    return Endpoint.objects.filter(is_enabled=False, name__in=settings.WEBHOOKS)


def in_flight() -> int:
    """Count the calls that a pause waits for. It does not wait for a printed letter."""
    return Delivery.objects.filter(state=DeliveryState.SENDING).exclude(PRINTED).count()


def still_with_sender(rows: Sequence[Delivery]) -> set[int]:
    """Return the ids of rows whose sender is running and has not reported the call's result."""
    unfinished = {row.pk for row in rows if row.state == DeliveryState.SENDING}
    if unanswered := [row for row in rows if row.state == DeliveryState.UNKNOWN and row.sender]:
        running = liveness.running_ids()
        answered = LateReply.objects.in_bulk([row.pk for row in unanswered])
        unfinished |= {row.pk for row in unanswered if row.sender in running} - answered.keys()
    return unfinished


def earlier_issues(rows: Sequence[Delivery]) -> Iterator[tuple[Delivery, Delivery, Delivery]]:
    """Yield each row with each of its earlier issues, newest first, and the issue after that."""
    reissue_of = {row.predecessor_id: (row, row) for row in rows if row.predecessor_id}
    while reissue_of:
        wanted, reissue_of = reissue_of, {}
        for issue in Delivery.objects.filter(pk__in=wanted).annotate(**LATER_FACTS):
            row, successor = wanted[issue.pk]
            yield row, issue, successor
            if issue.predecessor_id:
                reissue_of[issue.predecessor_id] = (row, issue)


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
    same_id = Delivery.objects.filter(message_id=F("predecessor__message_id"))
    while attempt and ids and (reissue := same_id.filter(predecessor=ids[-1]).first()):
        ids.append(reissue.pk)
    return ids


SEARCH_FIELDS: list[Sought] = ["case__search", "recipient__search", quoted_in]
