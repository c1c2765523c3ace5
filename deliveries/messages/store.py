"""The writes to messages. The caller holds the locks on the case and the recipient."""

from datetime import date

from deliveries.codes import Obstacle
from deliveries.ledger import recipient_changes
from deliveries.ledger import store as ledger
from deliveries.messages import queries
from deliveries.messages.models import (
    MUTABLE_FIELDS,
    Message,
    MessageState,
    Note,
    Revision,
    RevisionKind,
)
from deliveries.recipients.models import Recipient, Tie
from workbench.authority.proofs import Proof
from workbench.database import bulk

# The actions that can change which standing note is in force.
NOTE_ACTIONS = [
    f"message.{step}" for step in ("activate", "roll_back", "hold", "release", "edit", "approve")
]


def write(tie: Tie, subject: str, body: str, *, proof: Proof) -> Message:
    proof.require(RevisionKind.WRITE, on=tie)
    message = Message(case=tie.case, recipient=tie.recipient, changed_at=proof.access.now)
    bulk.number([message])
    first = Revision(number=1, subject=subject, body=body, author=proof.access.person)
    _append(message, first, proof=proof)
    bulk.insert([message])
    return message


def edit(message: Message, subject: str, body: str, *, proof: Proof) -> None:
    """Add a revision with new text. A held message stays held."""
    proof.require(RevisionKind.EDIT, on=message)
    state = MessageState.HELD if message.state == MessageState.HELD else MessageState.WRITTEN
    revision = Revision(subject=subject, body=body, author=proof.access.person)
    _revise(message, revision, state, proof=proof)


def set_held(message: Message, is_held: bool, *, proof: Proof, reason: str) -> None:
    proof.require(RevisionKind.HOLD if is_held else RevisionKind.RELEASE, on=message)
    last = message.newest
    revision = Revision(subject=last.subject, body=last.body, author=last.author, reason=reason)
    _revise(message, revision, MessageState.HELD if is_held else MessageState.WRITTEN, proof=proof)


def approve(message: Message, *, proof: Proof) -> None:
    proof.require("message.approve", on=message)
    message.approved_by = proof.access.person
    _set_state(message, MessageState.APPROVED, proof=proof)
    proof.record(message, after=_facts(message.newest))
    if message.is_note:
        _renew_notices(message, proof=proof)


def send(message: Message, *, proof: Proof) -> None:
    proof.require("message.send", on=message)
    _set_state(message, MessageState.ISSUED, proof=proof)
    proof.record(message, after=_facts(message.newest))
    # Linked as a reissue is, so that a finding on the earlier copy still stops this one.
    about, earlier = message.newest.about, queries.copies_of(message).first()
    draft = ledger.Draft(proof, message.notice, message.case, about, predecessor=earlier)
    ledger.prepare([draft])


def activate(message: Message, starts_on: date, *, proof: Proof) -> None:
    proof.require("message.activate", on=message)
    bulk.insert([Note(message=message, text=message.newest, starts_on=starts_on)])
    proof.record(message, after={**_facts(message.newest), "note_from": starts_on})
    _renew_notices(message, proof=proof)


def roll_back(message: Message, *, proof: Proof, reason: str) -> None:
    proof.require("message.roll_back", on=message)
    note = queries.note_of(message)
    assert note is not None
    message.notes.filter(pk=note.pk).update(is_rolled_back=True)
    proof.record(message, after=_facts(message.newest), reason=reason)
    _renew_notices(message, proof=proof)


def _revise(message: Message, revision: Revision, state: MessageState, *, proof: Proof) -> None:
    """Add a revision, which voids the approval and cancels any copy that is waiting."""
    revision.number, revision.parent_digest = message.newest.number + 1, message.newest.digest
    _append(message, revision, proof=proof)
    message.approved_by = None
    _set_state(message, state, proof=proof)
    ledger.cancel(list(queries.rows_of(message)), Obstacle.WITHDRAWN, proof=proof)
    if message.is_note:
        _renew_notices(message, proof=proof)


def _append(message: Message, revision: Revision, *, proof: Proof) -> None:
    revision.message, revision.step = message, proof.action.code
    revision.made_by, revision.made_at = proof.access.person, proof.access.now
    revision.digest = revision.true_digest()
    bulk.insert([revision])
    message.newest = revision
    proof.record(message, after=_facts(revision), reason=revision.reason)


def _set_state(message: Message, state: MessageState, *, proof: Proof) -> None:
    message.state, message.changed_at = state, proof.access.now
    bulk.update([message], *MUTABLE_FIELDS)


def _facts(revision: Revision) -> dict[str, object]:
    return {"message_revision": revision.number, "revision_digest": revision.digest}


def _renew_notices(message: Message, *, proof: Proof) -> None:
    """Add one to the recipient's epoch, and reissue their waiting notices with the current note.

    Nothing is journaled on the recipient, because only the note's own case may reveal it.
    """
    proof.require_within(*NOTE_ACTIONS, case=message.case)
    recipient = message.recipient
    # The trigger adds one on any update.
    Recipient.objects.filter(pk=recipient.pk).update(epoch=recipient.epoch)
    recipient.refresh_from_db(fields=["epoch"])
    recipient_changes.renew([(proof, recipient)])
