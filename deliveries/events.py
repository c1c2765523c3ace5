"""Events for partner systems' webhook endpoints: references and codes, no personal details."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import orjson
from django.conf import settings
from django.utils.translation import gettext_lazy as _

from deliveries import kinds
from deliveries.codes import ChannelName
from deliveries.ledger import store
from deliveries.ledger.models import Delivery
from workbench.authority.models import Case
from workbench.authority.proofs import Proof

KIND = "event"
kinds.declare(KIND, _("Event for a partner"))


@dataclass(frozen=True)
class Event:
    proof: Proof  # The proof of the change that the event reports.
    type: str  # Such as "agreement.suspended".
    data: Mapping[str, Any]
    case: Case | None = None


def publish(events: Sequence[Event]) -> None:
    """Add a ledger row for each event and endpoint, in the transaction of the change.

    A disabled endpoint gets its rows too. They wait, so that the partner misses nothing.
    """
    for event in events:
        if event.case:
            event.proof.require_within(event.proof.action.code, case=event.case)
        else:
            event.proof.require(event.proof.action.code, on=event.proof.subject)
    store.add([(event.proof, _row(event, name)) for event in events for name in settings.WEBHOOKS])


def _row(event: Event, endpoint: str) -> Delivery:
    payload = {"type": event.type, "timestamp": event.proof.access.now, "data": dict(event.data)}
    return store.new_row(
        event.proof,
        kind=KIND,
        case=event.case,
        role="partner",
        channel=ChannelName.WEBHOOK,
        address=endpoint,
        subject=event.type,
        body=orjson.dumps(payload, default=str, option=orjson.OPT_UTC_Z).decode(),
    )
