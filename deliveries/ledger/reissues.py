"""The text and address that a delivery would have if it were reissued now."""

from collections.abc import Sequence
from copy import copy

from deliveries.codes import MESSAGE_KIND, NOTE_SEPARATOR, OBSOLETE, Obstacle
from deliveries.kinds import group_by_hook
from deliveries.ledger import send_checks
from deliveries.ledger.models import Delivery
from workbench.authority.access import AccessContext

TEXT_FIELDS = ("kind", "language", "subject", "body", "template_digest")


def as_of_now(rows: Sequence[Delivery], access: AccessContext) -> dict[int, Delivery]:
    """Return an unsaved copy of each row, by id, with today's address and standing note.

    A copy keeps its row's text unless that is out of date. The form shows these copies, and
    the new rows are made from them.
    """
    copies = [_readdressed(row) for row in rows]
    by_id = {row.pk: row for row in copies}
    for reword, group in group_by_hook(copies, lambda kind: kind.reword).items():
        obstacles = send_checks.text_obstacles(group, access)
        if outdated := [row for row in group if obstacles.get(row.pk) == Obstacle.OUTDATED]:
            for pk, notice in reword(outdated, access).items():
                for name in TEXT_FIELDS:
                    setattr(by_id[pk], name, getattr(notice, name))
    send_checks.apply_notes(copies, access.today)
    return by_id


def obsolete(rows: Sequence[Delivery], access: AccessContext) -> dict[int, str]:
    """Return, by id, why no reissue could make a row's text fit to send."""
    obstacles = send_checks.text_obstacles([_readdressed(row) for row in rows], access)
    return {pk: why for pk, why in obstacles.items() if why in OBSOLETE}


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
