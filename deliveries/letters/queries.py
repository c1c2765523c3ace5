from collections.abc import Sequence

from django.db.models import QuerySet

from deliveries.codes import ChannelName, Obstacle
from deliveries.ledger import queries as ledger
from deliveries.ledger import send_checks
from deliveries.ledger.models import Delivery
from deliveries.ledger.queries import PRINTED
from deliveries.letters.models import LetterBatch
from workbench.authority.access import AccessContext
from workbench.authority.rules import permitted_cases


def letters_to_print(access: AccessContext) -> QuerySet[Delivery]:
    return Delivery.visible_to(access) & ledger.sendable(ChannelName.LETTER)


def letters_of(batch: LetterBatch, access: AccessContext) -> QuerySet[Delivery]:
    """Return the batch's letters that the reader may see, in the order of printing."""
    rows = Delivery.visible_to(access).filter(sheet__batch=batch)
    return rows.select_related(*Delivery.loaded_with, "sheet", "current_finding").order_by("pk")


def unconfirmed(batch: LetterBatch, access: AccessContext) -> QuerySet[Delivery]:
    return letters_of(batch, access).filter(PRINTED)


def to_confirm(batch: LetterBatch, access: AccessContext) -> QuerySet[Delivery]:
    """Return the unconfirmed letters that this person may confirm."""
    return unconfirmed(batch, access).filter(permitted_cases(access, "letter.settle", "case__"))


def to_take_out(letters: Sequence[Delivery], access: AccessContext) -> dict[Delivery, str]:
    """Return the printed letters that must not be posted after all, each with its reason."""
    found = send_checks.obstacles(letters, access)
    return {
        row: str(Obstacle(why).label)
        for row in letters
        if (why := found.get(row.pk)) and why not in send_checks.HARMLESS
    }
