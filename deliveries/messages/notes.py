"""Which standing note a scheduled notice carries."""

from collections import defaultdict
from collections.abc import Sequence
from datetime import date

from django.db.models import QuerySet

from deliveries.kinds import KINDS
from deliveries.ledger.models import Delivery
from deliveries.messages.codes import State
from deliveries.messages.models import Note
from deliveries.notices import excess
from deliveries.recipients.models import Recipient
from workbench.authority.models import Case
from workbench.authority.standing import Standing

RULE = "\n\n* * *\n\n"
# With any notice of ordinary length, this still fits in one Telegram message.
MOST_CHARACTERS = 1000


def carry(rows: Sequence[Delivery], day: date) -> None:
    """Give each scheduled notice, before it is stored, the note in force in place of any other."""
    scheduled = {code for code, kind in KINDS.items() if kind.is_scheduled}
    carriers = [row for row in rows if row.kind in scheduled and row.body]
    if not carriers:
        return
    theirs: dict[int | None, list[Note]] = defaultdict(list)
    for note in _latest_first().filter(message__recipient__in={r.recipient_id for r in carriers}):
        theirs[note.message.recipient_id].append(note)
    for row in carriers:
        if notes := theirs.get(row.recipient_id):
            row.body = _with_note(row, notes, day)


def in_force(standing: Standing, recipient: Recipient) -> list[Note]:
    """The notes of the cases in sight: those in force today, and those that will be."""
    notes = list(_latest_first().filter(message__recipient=recipient))
    if not notes:
        return []
    days = {max(note.starts_on, standing.today) for note in notes}
    chosen = {_choose(notes, case, day) for case in recipient.cases_for(standing) for day in days}
    return [note for note in reversed(notes) if note in chosen]


def _latest_first() -> QuerySet[Note]:
    return Note.objects.select_related("text", "message__case").order_by("-pk")


def _choose(notes: Sequence[Note], case: Case, day: date) -> Note | None:
    for note in notes:
        own = note.message.case
        # Whoever can read the notice must be someone who can read the note's own case.
        may_ride = own == case or (not own.restricted and own.office_id == case.office_id)
        if may_ride and note.starts_on <= day and not note.is_rolled_back:
            return note
    return None


def _with_note(row: Delivery, notes: Sequence[Note], day: date) -> str:
    # A reissue has the words of the row before it, which may end in a note that no longer stands.
    bare = min((row.body.removesuffix(RULE + note.text.body) for note in notes), key=len)
    note = row.case and _choose(notes, row.case, day)
    if not note or note.message.state == State.HELD:
        return bare
    whole = bare + RULE + note.text.body
    return bare if excess(row.channel, row.subject, whole) else whole
