from collections.abc import Sequence

from django.db.models import Q, QuerySet

from deliveries.codes import MESSAGE_KIND, Obstacle
from deliveries.ledger.models import Delivery
from deliveries.messages.codes import MessageState
from deliveries.messages.models import TO_CAREGIVER, Message, Note
from workbench.authority.access import AccessContext
from workbench.authority.rules import permitted_cases


def awaiting(access: AccessContext) -> Q:
    """Match the messages that this person could approve now."""
    return (
        Q(TO_CAREGIVER, state=MessageState.WRITTEN, recipient__safety_hold=False)
        & ~Q(newest__author=access.person)
        & permitted_cases(access, "message.approve", "case__")
    )


def rows_of(message: Message) -> QuerySet[Delivery]:
    """Return the message's rows in the ledger, of every revision, newest first."""
    abouts = [revision.about for revision in message.revisions.only("message")]
    rows = Delivery.objects.filter(
        recipient=message.recipient_id, kind=MESSAGE_KIND, about__in=abouts
    )
    return rows.select_related(*Delivery.loaded_with).order_by("-pk")


def copies_of(message: Message) -> QuerySet[Delivery]:
    """Return the rows with the newest text, which a hold and a release leave the same."""
    return rows_of(message).filter(subject=message.newest.subject, body=message.newest.body)


def note_of(message: Message) -> Note | None:
    """Return the message's latest activation that has not been rolled back."""
    return message.notes.filter(is_rolled_back=False).order_by("pk").last()


def withdrawn(rows: Sequence[Delivery], access: AccessContext) -> dict[int, str]:
    """Return an obstacle for each row that is no longer approved, or is to a former caregiver."""
    issued = Message.objects.filter(
        state=MessageState.ISSUED,
        recipient__in={row.recipient_id for row in rows},
        newest__digest__in={row.template_digest for row in rows},
    )
    to_caregiver = dict(issued.annotate(ok=TO_CAREGIVER).values_list("newest__digest", "ok"))
    return {
        row.pk: Obstacle.NOT_CAREGIVER
        if row.template_digest in to_caregiver
        else Obstacle.WITHDRAWN
        for row in rows
        if not to_caregiver.get(row.template_digest)
    }
