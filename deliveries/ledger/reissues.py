"""What a row would say, and where it would go, if it were issued again now."""

from collections.abc import Sequence
from copy import copy

from deliveries.codes import Obstacle
from deliveries.kinds import KINDS
from deliveries.ledger import obstacles
from deliveries.ledger.models import Delivery
from deliveries.messages import notes
from workbench.authority.standing import Standing

WORDS = ("kind", "language", "subject", "body", "template_digest")


def as_of_now(rows: Sequence[Delivery], standing: Standing) -> dict[int, Delivery]:
    """Return an unsaved copy of each row, by id, with today's address and standing note.

    A copy keeps its row's words unless they are out of date. The form shows these copies, and
    the new rows are made from them.
    """
    copies = {row.pk: copy(row) for row in rows}
    for row in copies.values():
        if row.recipient:
            row.channel, row.address = row.recipient.route.channel, row.recipient.route.address
            row.recipient_epoch = row.recipient.epoch
    rewordable = [row for row in rows if row.kind in KINDS and KINDS[row.kind].reword]
    found = obstacles.of_words(rewordable, standing)
    outdated = [row for row in rewordable if found.get(row.pk) == Obstacle.OUTDATED]
    for reword in filter(None, {KINDS[row.kind].reword for row in outdated}):
        theirs = [row for row in outdated if KINDS[row.kind].reword == reword]
        for pk, notice in reword(theirs, standing).items():
            for name in WORDS:
                setattr(copies[pk], name, getattr(notice, name))
    notes.carry(list(copies.values()), standing.today)
    return copies
