"""Why a prepared row must not go. A claim and the printing of a letter both ask here."""

from collections.abc import Sequence
from operator import attrgetter
from typing import Any

from django.db.models import QuerySet

from deliveries.codes import Medium, Obstacle, State
from deliveries.kinds import KINDS
from deliveries.ledger.models import Delivery
from workbench.authority.standing import Standing
from workbench.database import compiled

CLAIM = ("recipient_id", "business_day", "kind")
claim_of = attrgetter(*CLAIM)


def of(rows: Sequence[Delivery], standing: Standing) -> dict[int, str]:
    """An obstacle for the id of each row that has one. The caller holds their recipients' locks."""
    found = older_claims(rows) | _second_copies(rows)
    for kind in {row.kind for row in rows}:
        if kind in KINDS and (recheck := KINDS[kind].recheck):
            found |= recheck([row for row in rows if row.kind == kind], standing)
    return found | {row.pk: why for row in rows if (why := of_recipient(row))}


def of_recipient(row: Delivery) -> str:
    """Why it must not go to its recipient as they are now, if anything."""
    recipient = row.recipient
    if recipient is None or recipient.epoch == row.recipient_epoch:
        return ""
    route = recipient.route
    if route.obstacle and route.obstacle != Obstacle.NO_ADDRESS:
        return route.obstacle
    if row.channel != Medium.LETTER and not recipient.consent:
        return Obstacle.CONSENT
    if (route.channel, route.address) != (row.channel, row.address):
        return Obstacle.ADDRESS
    return Obstacle.OWNER if recipient.owner_id != row.owner_id else Obstacle.CHANGED


def older_claims(rows: Sequence[Delivery]) -> dict[int, str]:
    """The rows that an older sender may have sent, for want of a finding that it never did."""
    if not (recipients := {row.recipient_id for row in rows if row.recipient_id}):
        return {}
    taken = set(_standing_claims().values(recipients=recipients))
    return {row.pk: Obstacle.OLDER_CLAIM for row in rows if claim_of(row) in taken}


@compiled.lookup
def _standing_claims() -> QuerySet[Delivery, Any]:
    theirs = Delivery.objects.filter(recipient__in=compiled.GivenIds("recipients"))
    claims = theirs.filter(state=State.LEGACY_UNKNOWN).exclude(verdict__never_went=True)
    return claims.values_list(*CLAIM)


def _second_copies(rows: Sequence[Delivery]) -> dict[int, str]:
    """A receipt or a new finding on any earlier issue can come in before a reissue is claimed."""
    found: dict[int, str] = {}
    heirs = {row.predecessor_id: row.pk for row in rows if row.predecessor_id}
    while heirs:
        earlier = Delivery.objects.filter(pk__in=heirs)
        facts = earlier.values_list("pk", "predecessor", "late_reply__state", "verdict__never_went")
        next_heirs = {}
        for pk, predecessor, late_state, never_went in facts:
            if never_went is False or late_state == State.DELIVERED:
                found[heirs[pk]] = Obstacle.ARRIVED
            elif predecessor:
                next_heirs[predecessor] = heirs[pk]
        heirs = next_heirs
    return found
