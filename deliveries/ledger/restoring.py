"""The writes to the ledger after a restore, when it cannot know what was sent since the backup."""

from collections.abc import Sequence
from datetime import date, datetime
from functools import partial
from typing import NamedTuple
from uuid import UUID

from django.db.models import Max, QuerySet

from deliveries.codes import DeliveryState
from deliveries.kinds import scheduled_kinds
from deliveries.ledger import store
from deliveries.ledger.models import RESTORE_ACTION, Delivery, LateReply, PossibleRepeat
from deliveries.ledger.repeats import FORGOTTEN, REPEAT_WINDOW, in_force, made_unknown
from workbench.authority.models import Case
from workbench.authority.proofs import Proof

BATCH_SIZE = 2000
CAUGHT_UP = "restore.caught_up"


class SentNotice(NamedTuple):
    """A notice that the replaced database has, and that went or may have gone."""

    attempt: UUID
    reference: str
    kind: str
    about: str
    business_day: date
    at: datetime | None  # None unless it has a receipt.
    reply: str


def mark_unfinished_unknown(*, proof: Proof) -> int:
    """Make every waiting or sending row unknown, and return how many there were."""
    proof.require(RESTORE_ACTION)
    unfinished = Delivery.objects.filter(state__in=[DeliveryState.PREPARED, DeliveryState.SENDING])
    ids = list(unfinished.order_by("pk").values_list("pk", flat=True))
    for start in range(0, len(ids), BATCH_SIZE):
        batch = Delivery.objects.filter(pk__in=ids[start : start + BATCH_SIZE])
        rows = list(batch.select_related("case", "owner").order_by("pk"))
        for row in rows:
            row.state, row.moved_at, row.reply = DeliveryState.UNKNOWN, proof.access.now, FORGOTTEN
            row.sender = None
            store.journal_state(proof, row, reply=row.reply)
        store.save(rows)
    return len(ids)


def keep_receipts(sent: Sequence[SentNotice], *, proof: Proof) -> None:
    """Give each unknown row its receipt from the replaced database, as a late reply."""
    proof.require(RESTORE_ACTION)
    receipted = [each for each in sent if each.at]
    by_attempt = {each.attempt: each for each in receipted}
    # A reminder that fell due after the backup is a new row here, with another attempt.
    by_day = {
        (each.reference, each.kind, each.about, each.business_day): each
        for each in receipted
        if each.about
    }
    unknown = Delivery.objects.filter(made_unknown(), late_reply=None, case__isnull=False)
    receipt = partial(LateReply, state=DeliveryState.DELIVERED)
    replies = []
    for row in unknown.select_related("case", "owner").order_by("pk"):
        found = by_attempt.get(row.attempt)
        if not found and row.case and row.kind in scheduled_kinds():
            found = by_day.get((row.case.reference, row.kind, row.about, row.business_day))
        if found and found.at:
            replies.append(receipt(delivery=row, reply=found.reply, received_at=found.at))
            proof.record(row, event="delivery.late_reply", after={"reply": found.reply})
    LateReply.objects.bulk_create(replies, batch_size=BATCH_SIZE)


def add_possible_repeats(sent: Sequence[SentNotice], *, is_complete: bool, proof: Proof) -> None:
    """Store the patterns of notices that may be repeats. Unless `sent` is complete, any may be."""
    proof.require(RESTORE_ACTION)
    pattern = partial(PossibleRepeat, restored_at=proof.access.now)
    here = Delivery.objects.filter(attempt__in=[each.attempt for each in sent])
    remembered = set(here.values_list("attempt", flat=True))
    forgotten = [each for each in sent if each.attempt not in remembered]
    named = Case.objects.filter(reference__in={each.reference for each in forgotten})
    cases = dict(named.values_list("reference", "pk"))
    patterns = [
        pattern(case_id=cases[each.reference], kind=each.kind, sent_at=each.at)
        for each in forgotten
        if each.reference in cases
    ]
    if is_complete:
        # A lost agreement may be entered again under any reference.
        last_case = Case.objects.aggregate(last=Max("pk", default=0))["last"]
        kinds = {each.kind for each in forgotten if each.reference not in cases}
        patterns += [pattern(kind=kind, after_case=last_case) for kind in sorted(kinds)]
    else:
        patterns.append(pattern())
    PossibleRepeat.objects.bulk_create(patterns, batch_size=BATCH_SIZE)


def start_repeat_window(*, proof: Proof) -> None:
    """Start the window on reopening, since nobody can enter lost work before then."""
    proof.require("cutover.resume", on=proof.subject)
    ends_on = proof.access.today + REPEAT_WINDOW
    PossibleRepeat.objects.filter(ends_on=None, sent_at=None).update(ends_on=ends_on)


def general_possible_repeats(today: date) -> QuerySet[PossibleRepeat]:
    """Return the patterns in force that name no case."""
    return in_force(today).filter(case=None)


def end_general_possible_repeats(*, proof: Proof) -> None:
    proof.require(CAUGHT_UP, on=proof.subject)
    general_possible_repeats(proof.access.today).delete()
