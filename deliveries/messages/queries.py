from collections import defaultdict
from collections.abc import Sequence
from datetime import date

from django.db.models import Exists, OuterRef, Q, QuerySet

from deliveries.codes import MESSAGE_KIND, NOTE_SEPARATOR, Obstacle
from deliveries.ledger.models import Delivery
from deliveries.messages.models import TO_CAREGIVER, Message, MessageState, Note, Revision
from deliveries.notices import excess_length
from deliveries.recipients.models import ESTATE, Recipient
from workbench.authority.access import AccessContext
from workbench.authority.models import Case
from workbench.authority.rules import permitted_cases

# With any notice of ordinary length, this still fits in one Telegram message.
MAX_NOTE_LENGTH = 1000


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


def add_notes(rows: Sequence[Delivery], day: date) -> list[str]:
    """Return each row's body, ending with the note in force on this day and with no other."""
    notes: dict[int | None, list[Note]] = defaultdict(list)
    for note in _latest_notes().filter(message__recipient__in={row.recipient_id for row in rows}):
        notes[note.message.recipient_id].append(note)
    past_texts: dict[int | None, list[str]] = defaultdict(list)
    revisions = Revision.objects.filter(
        message__recipient__in={row.recipient_id for row in rows if NOTE_SEPARATOR in row.body}
    )
    for recipient, body in revisions.values_list("message__recipient", "body"):
        past_texts[recipient].append(body)
    return [
        _with_note(row, notes[row.recipient_id], past_texts[row.recipient_id], day) for row in rows
    ]


def notes_in_force(access: AccessContext, recipient: Recipient) -> list[Note]:
    """Return the notes that apply to the recipient's visible cases, today or on a later day."""
    notes = list(_latest_notes().filter(message__recipient=recipient))
    if not notes:
        return []
    days = {max(note.starts_on, access.today) for note in notes}
    chosen = {
        _choose_note(notes, case, day) for case in recipient.cases_for(access) for day in days
    }
    return [note for note in reversed(notes) if note in chosen]


def _latest_notes() -> QuerySet[Note]:
    current = Exists(Message.objects.filter(TO_CAREGIVER, pk=OuterRef("message")))
    notes = Note.objects.filter(current, is_rolled_back=False)
    return notes.select_related("text", "message__case", "message__newest").order_by("-pk")


def _choose_note(notes: Sequence[Note], case: Case, day: date) -> Note | None:
    for note in notes:
        own = note.message.case
        # Whoever can read the notice must be someone who can read the note's own case.
        applies = own == case or (not own.restricted and own.office_id == case.office_id)
        if applies and note.starts_on <= day:
            return note
    return None


def _with_note(row: Delivery, notes: Sequence[Note], past_texts: Sequence[str], day: date) -> str:
    # The body may already end in a note, which can be any text ever written to its recipient.
    stripped = (row.body.removesuffix(NOTE_SEPARATOR + text) for text in past_texts)
    bare = min(stripped, key=len, default=row.body)
    note = row.case and _choose_note(notes, row.case, day)
    if not note or not note.body or row.role == ESTATE:
        return bare
    whole = bare + NOTE_SEPARATOR + note.body
    return bare if excess_length(row.channel, row.subject, whole) else whole
