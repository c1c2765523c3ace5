"""Checks before sending: is the text still true, and the addressee still right?

They are made when a row is claimed, printed, printed again, confirmed as mailed or reissued.
"""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from copy import copy
from datetime import date
from operator import attrgetter
from typing import Any, TypeVar

from django.db.models import QuerySet

from deliveries.codes import (
    MESSAGE_KIND,
    NOTE_SEPARATOR,
    OBSOLETE,
    ChannelName,
    DeliveryState,
    Obstacle,
)
from deliveries.kinds import KINDS, NoticeKind
from deliveries.ledger.models import Delivery
from deliveries.ledger.queries import earlier_issues
from deliveries.notices import excess_length
from deliveries.recipients.queries import block_obstacles
from workbench.authority.access import AccessContext
from workbench.database import compiled

CLAIM_FIELDS = ("recipient_id", "business_day", "kind")
claim_key = attrgetter(*CLAIM_FIELDS)
# These stop a row that waits, but one that is already printed still reaches the right person.
HARMLESS = (Obstacle.OWNER, Obstacle.CHANGED)
TEXT_FIELDS = ("kind", "language", "subject", "body", "template_digest")

H = TypeVar("H")


def obstacles(rows: Sequence[Delivery], access: AccessContext) -> dict[int, str]:
    """Return the most serious obstacle for the id of each row that has one.

    A caller that acts on the answer holds the locks on the rows' recipients.
    """
    text = text_obstacles(rows, access)
    copies = older_claim_obstacles(rows) | _already_arrived(rows)
    blocked = block_obstacles({row.recipient for row in rows if row.recipient})
    found = {}
    for row in rows:
        address = recipient_obstacle(row) or blocked.get(row.recipient_id or 0, "")
        reasons = (address, copies.get(row.pk, ""), text.get(row.pk, ""))
        if why := min(filter(None, reasons), key=_priority, default=""):
            found[row.pk] = why
    return found


def text_obstacles(rows: Sequence[Delivery], access: AccessContext) -> dict[int, str]:
    """Return the obstacles that come from the rows' text, wherever they might be sent."""
    # An older sender's claim has no text.
    rows = [row for row in rows if row.state != DeliveryState.LEGACY_UNKNOWN]
    bodies = _current_bodies([row for row in rows if NOTE_SEPARATOR in row.body], access.today)
    found: dict[int, str] = {row.pk: Obstacle.OUTDATED for row, body in bodies if body != row.body}
    for recheck, group in _by_hook(rows, lambda kind: kind.recheck).items():
        found |= recheck(group, access)
    return found


def recipient_obstacle(row: Delivery) -> str:
    """Return why the row must not go to its recipient as they are now, or a blank."""
    if (recipient := row.recipient) is None:
        return ""
    if why := recipient.wrong_addressee(row.role):
        return why
    route = recipient.route
    if route.obstacle and route.obstacle != Obstacle.NO_ADDRESS:
        return route.obstacle
    if row.channel != ChannelName.LETTER and not recipient.consent:
        return Obstacle.CONSENT
    if recipient.bounced and row.address == recipient.address:
        return Obstacle.BOUNCED
    if (route.channel, route.address) != (row.channel, row.address):
        return Obstacle.ADDRESS
    if route.obstacle or recipient.epoch == row.recipient_epoch:
        return route.obstacle
    return Obstacle.OWNER if recipient.owner_id != row.owner_id else Obstacle.CHANGED


def _priority(why: str) -> tuple[bool, ...]:
    """Sort first the obstacles that no reissue can fix, and last those that any reissue does."""
    return why not in OBSOLETE, why in HARMLESS, why == Obstacle.OUTDATED


def length_obstacle(row: Delivery, channel: str) -> str:
    """Return the obstacle if the row's text is too long for this channel, or a blank."""
    return Obstacle.TOO_LONG if excess_length(channel, row.subject, row.body) else ""


def older_claim_obstacles(rows: Sequence[Delivery]) -> dict[int, str]:
    """Return an obstacle for each row that an older sender claimed, and so may have sent."""
    if not (recipients := {row.recipient_id for row in rows if row.recipient_id}):
        return {}
    claimed = set(_claims_in_force().values(recipients=recipients))
    return {row.pk: Obstacle.OLDER_CLAIM for row in rows if claim_key(row) in claimed}


@compiled.statement  # Every claim runs it, and every decision that prepares a notice.
def _claims_in_force() -> QuerySet[Delivery, Any]:
    theirs = Delivery.objects.filter(recipient__in=compiled.Ids("recipients"))
    claims = theirs.filter(state=DeliveryState.LEGACY_UNKNOWN)
    return claims.exclude(current_finding__never_went=True).values_list(*CLAIM_FIELDS)


def _already_arrived(rows: Sequence[Delivery]) -> dict[int, str]:
    """Return an obstacle for each reissue of a message that has turned out to have arrived.

    A receipt or a new finding on any earlier issue can come in before the reissue is claimed.
    """
    return {
        row.pk: Obstacle.ARRIVED
        for row, issue, _successor in earlier_issues(rows)
        if issue.never_went is False or issue.late_state == DeliveryState.DELIVERED
    }


def apply_notes(rows: Sequence[Delivery], day: date) -> None:
    """Give each unsaved row the note that is in force, in place of any other."""
    for row, body in _current_bodies(rows, day):
        row.body = body


def _current_bodies(rows: Sequence[Delivery], day: date) -> Iterator[tuple[Delivery, str]]:
    with_text = [row for row in rows if row.body]
    for add_notes, group in _by_hook(with_text, lambda kind: kind.add_notes).items():
        yield from zip(group, add_notes(group, day), strict=True)


def as_of_now(rows: Sequence[Delivery], access: AccessContext) -> dict[int, Delivery]:
    """Return an unsaved copy of each row, by id, with today's address and standing note.

    A copy keeps its row's text unless that is out of date. The form shows these copies, and
    the new rows are made from them.
    """
    copies = [_readdressed(row) for row in rows]
    by_id = {row.pk: row for row in copies}
    for reword, group in _by_hook(copies, lambda kind: kind.reword).items():
        found = text_obstacles(group, access)
        if outdated := [row for row in group if found.get(row.pk) == Obstacle.OUTDATED]:
            for pk, notice in reword(outdated, access).items():
                for name in TEXT_FIELDS:
                    setattr(by_id[pk], name, getattr(notice, name))
    apply_notes(copies, access.today)
    return by_id


def as_reissued(row: Delivery, access: AccessContext) -> Delivery:
    """Return an unsaved copy with the words and the address that a reissue would have."""
    return as_of_now([row], access)[row.pk]


def obsolete(rows: Sequence[Delivery], access: AccessContext) -> dict[int, str]:
    """Return, by id, why no reissue could make a row's text fit to send."""
    found = text_obstacles([_readdressed(row) for row in rows], access)
    return {pk: why for pk, why in found.items() if why in OBSOLETE}


def _readdressed(row: Delivery) -> Delivery:
    again = copy(row)
    if not (recipient := row.recipient):
        return again
    # A message was approved for the duplicate alone, and so was any standing note on a notice.
    if recipient.merged_into and row.kind != MESSAGE_KIND:
        recipient = again.recipient = recipient.merged_into
        again.body = row.body.partition(NOTE_SEPARATOR)[0]
    again.channel, again.address = recipient.route.channel, recipient.route.address
    again.recipient_epoch = recipient.epoch
    return again


def _by_hook(
    rows: Sequence[Delivery], hook_of: Callable[[NoticeKind], H | None]
) -> dict[H, list[Delivery]]:
    """Group rows by one hook of their kinds, leaving out the rows whose kind lacks it."""
    groups = defaultdict(list)
    for row in rows:
        if row.kind in KINDS and (hook := hook_of(KINDS[row.kind])):
            groups[hook].append(row)
    return groups
