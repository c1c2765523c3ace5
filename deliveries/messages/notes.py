"""Which standing note a scheduled notice carries."""

from collections import defaultdict
from collections.abc import Sequence
from datetime import date

from django.db.models import Exists, OuterRef, QuerySet

from deliveries.codes import NOTE_SEPARATOR, Obstacle
from deliveries.kinds import KINDS
from deliveries.ledger.models import Delivery
from deliveries.messages.models import TO_CAREGIVER, Message, Note, Revision
from deliveries.notices import excess_length
from deliveries.recipients.models import ESTATE, Recipient
from workbench.authority.access import AccessContext
from workbench.authority.models import Case

# With any notice of ordinary length, this still fits in one Telegram message.
MOST_CHARACTERS = 1000


def carry(rows: Sequence[Delivery], day: date) -> None:
    """Give each scheduled notice, before it is stored, the note in force in place of any other."""
    for row, body in _bodies(rows, day):
        row.body = body


def outdated(rows: Sequence[Delivery], day: date) -> dict[int, str]:
    """Return an obstacle for the id of each row that carries a note that no longer stands."""
    bodies = _bodies([row for row in rows if NOTE_SEPARATOR in row.body], day)
    return {row.pk: Obstacle.OUTDATED for row, body in bodies if body != row.body}


def in_force(access: AccessContext, recipient: Recipient) -> list[Note]:
    """The notes of the cases in sight: those in force today, and those that will be."""
    notes = list(_latest_first().filter(message__recipient=recipient))
    if not notes:
        return []
    days = {max(note.starts_on, access.today) for note in notes}
    chosen = {_choose(notes, case, day) for case in recipient.cases_for(access) for day in days}
    return [note for note in reversed(notes) if note in chosen]


def _latest_first() -> QuerySet[Note]:
    current = Exists(Message.objects.filter(TO_CAREGIVER, pk=OuterRef("message")))
    notes = Note.objects.filter(current, is_rolled_back=False)
    return notes.select_related("text", "message__case", "message__newest").order_by("-pk")


def _bodies(rows: Sequence[Delivery], day: date) -> list[tuple[Delivery, str]]:
    """Pair each scheduled notice with the text that it should have on this day."""
    scheduled = {code for code, kind in KINDS.items() if kind.is_scheduled}
    carriers = [row for row in rows if row.kind in scheduled and row.body]
    if not carriers:
        return []
    theirs: dict[int | None, list[Note]] = defaultdict(list)
    for note in _latest_first().filter(message__recipient__in={r.recipient_id for r in carriers}):
        theirs[note.message.recipient_id].append(note)
    written: dict[int | None, list[str]] = defaultdict(list)
    revisions = Revision.objects.filter(
        message__recipient__in={row.recipient_id for row in carriers if NOTE_SEPARATOR in row.body}
    )
    for recipient, body in revisions.values_list("message__recipient", "body"):
        written[recipient].append(body)
    return [
        (row, _with_note(row, theirs[row.recipient_id], written[row.recipient_id], day))
        for row in carriers
    ]


def _choose(notes: Sequence[Note], case: Case, day: date) -> Note | None:
    for note in notes:
        own = note.message.case
        # Whoever can read the notice must be someone who can read the note's own case.
        may_ride = own == case or (not own.restricted and own.office_id == case.office_id)
        if may_ride and note.starts_on <= day:
            return note
    return None


def _with_note(row: Delivery, notes: Sequence[Note], written: Sequence[str], day: date) -> str:
    # Its text may already end in a note, which can be any words ever written to its recipient.
    bare = min(
        (row.body.removesuffix(NOTE_SEPARATOR + body) for body in written),
        key=len,
        default=row.body,
    )
    note = row.case and _choose(notes, row.case, day)
    if not note or not note.body or row.role == ESTATE:
        return bare
    whole = bare + NOTE_SEPARATOR + note.body
    return bare if excess_length(row.channel, row.subject, whole) else whole
