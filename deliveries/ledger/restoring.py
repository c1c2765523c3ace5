"""What a restore does to the ledger, which no longer knows what has gone."""

from collections.abc import Sequence
from datetime import date, datetime
from functools import partial
from typing import NamedTuple
from uuid import UUID

from django.db.models import Max, Q, QuerySet

from deliveries.codes import DeliveryState
from deliveries.kinds import KINDS
from deliveries.ledger import store
from deliveries.ledger.models import RESTORE_ACTION, Delivery, LateReply, PossibleRepeat
from deliveries.ledger.repeats import FORGOTTEN, REPEAT_WINDOW, made_unknown
from workbench.authority.models import Case
from workbench.authority.proofs import Proof

AT_ONCE = 2000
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
    """Every row that was waiting or on its way becomes unknown. Gives how many."""
    proof.require(RESTORE_ACTION)
    unfinished = Delivery.objects.filter(state__in=[DeliveryState.PREPARED, DeliveryState.SENDING])
    ids = list(unfinished.order_by("pk").values_list("pk", flat=True))
    for start in range(0, len(ids), AT_ONCE):
        batch = Delivery.objects.filter(pk__in=ids[start : start + AT_ONCE])
        rows = list(batch.select_related("case", "owner").order_by("pk"))
        for row in rows:
            row.state, row.moved_at, row.reply = DeliveryState.UNKNOWN, proof.access.now, FORGOTTEN
            row.sender = None
            store.journal_state(proof, row, reply=row.reply)
        store.save(rows)
    return len(ids)


def keep_receipts(sent: Sequence[SentNotice], *, proof: Proof) -> None:
    """Gives each unknown row the receipt that the replaced database has for it, as a late reply."""
    proof.require(RESTORE_ACTION)
    receipted = [each for each in sent if each.at]
    by_attempt = {each.attempt: each for each in receipted}
    # A reminder that fell due after the backup is a new row here, with another attempt.
    by_day = {(e.reference, e.kind, e.about, e.business_day): e for e in receipted if e.about}
    unknown = Delivery.objects.filter(made_unknown(), late_reply=None, case__isnull=False)
    replies = []
    for row in unknown.select_related("case", "owner").order_by("pk"):
        found = by_attempt.get(row.attempt)
        if not found and row.case and row.kind in KINDS and KINDS[row.kind].is_scheduled:
            found = by_day.get((row.case.reference, row.kind, row.about, row.business_day))
        if found:
            said = {"state": DeliveryState.DELIVERED, "reply": found.reply, "received_at": found.at}
            replies.append(LateReply(delivery=row, **said))
            proof.record(row, event="delivery.late_reply", after={"reply": found.reply})
    LateReply.objects.bulk_create(replies, batch_size=AT_ONCE)


def add_possible_repeats(sent: Sequence[SentNotice], *, is_complete: bool, proof: Proof) -> None:
    """Makes notices wait that may repeat forgotten ones. Unless `sent` is complete, any may."""
    proof.require(RESTORE_ACTION)
    doubted = partial(PossibleRepeat, restored_at=proof.access.now)
    here = Delivery.objects.filter(attempt__in=[each.attempt for each in sent])
    remembered = set(here.values_list("attempt", flat=True))
    forgotten = [each for each in sent if each.attempt not in remembered]
    named = Case.objects.filter(reference__in={each.reference for each in forgotten})
    cases = dict(named.values_list("reference", "pk"))
    doubts = [
        doubted(case_id=cases[each.reference], kind=each.kind, sent_at=each.at)
        for each in forgotten
        if each.reference in cases
    ]
    if is_complete:
        # A lost agreement may be entered again under any reference.
        last_case = Case.objects.aggregate(last=Max("pk", default=0))["last"]
        kinds = {each.kind for each in forgotten if each.reference not in cases}
        doubts += [doubted(kind=kind, after_case=last_case) for kind in sorted(kinds)]
    else:
        doubts.append(doubted())
    PossibleRepeat.objects.bulk_create(doubts, batch_size=AT_ONCE)


def start_repeat_window(*, proof: Proof) -> None:
    """Starts the days of doubt. Nobody can enter lost work until the workbench has reopened."""
    proof.require("cutover.resume", on=proof.subject)
    ends_on = proof.access.today + REPEAT_WINDOW
    PossibleRepeat.objects.filter(ends_on=None, sent_at=None).update(ends_on=ends_on)


def general_possible_repeats(today: date) -> QuerySet[PossibleRepeat]:
    """Returns those in force that name no case."""
    return PossibleRepeat.objects.filter(Q(ends_on=None) | Q(ends_on__gte=today), case=None)


def end_general_possible_repeats(*, proof: Proof) -> None:
    proof.require(CAUGHT_UP, on=proof.subject)
    general_possible_repeats(proof.access.today).delete()
