"""What a row would say, and where it would go, if it were issued again now."""

from collections.abc import Sequence
from copy import copy

from deliveries import codes
from deliveries.codes import MESSAGE_KIND as MESSAGE
from deliveries.codes import OBSOLETE, Obstacle
from deliveries.kinds import KINDS
from deliveries.ledger import send_checks
from deliveries.ledger.models import Delivery
from deliveries.messages import notes
from workbench.authority.access import AccessContext

WORDS = ("kind", "language", "subject", "body", "template_digest")


def as_of_now(rows: Sequence[Delivery], access: AccessContext) -> dict[int, Delivery]:
    """Return an unsaved copy of each row, by id, with today's address and standing note.

    A copy keeps its row's words unless they are out of date. The form shows these copies, and
    the new rows are made from them.
    """
    copies = [_readdressed(row) for row in rows]
    rewordable = [row for row in copies if row.kind in KINDS and KINDS[row.kind].reword]
    found = send_checks.text_obstacles(rewordable, access)
    outdated = [row for row in rewordable if found.get(row.pk) == Obstacle.OUTDATED]
    by_id = {row.pk: row for row in copies}
    for reword in filter(None, {KINDS[row.kind].reword for row in outdated}):
        theirs = [row for row in outdated if KINDS[row.kind].reword == reword]
        for pk, notice in reword(theirs, access).items():
            for name in WORDS:
                setattr(by_id[pk], name, getattr(notice, name))
    notes.carry(copies, access.today)
    return by_id


def obsolete(rows: Sequence[Delivery], access: AccessContext) -> dict[int, str]:
    """Return, by id, why no reissue could make a row's words fit to send."""
    found = send_checks.text_obstacles([_readdressed(row) for row in rows], access)
    return {pk: why for pk, why in found.items() if why in OBSOLETE}


def _readdressed(row: Delivery) -> Delivery:
    again = copy(row)
    if not (recipient := row.recipient):
        return again
    # A message was approved for the duplicate alone, and so was any standing note on a notice.
    if recipient.merged_into and row.kind != MESSAGE:
        recipient = again.recipient = recipient.merged_into
        again.body = row.body.partition(codes.NOTE_SEPARATOR)[0]
    again.channel, again.address = recipient.route.channel, recipient.route.address
    again.recipient_epoch = recipient.epoch
    return again
