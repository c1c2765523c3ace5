"""What a restore does to the ledger, which no longer knows what has gone."""

from collections.abc import Iterable
from datetime import timedelta

from deliveries.codes import State
from deliveries.ledger import batches, store
from deliveries.ledger.models import RESTORING, Delivery, Doubt
from workbench.authority.proofs import Proof
from workbench.database import bulk

AT_ONCE = 2000
# Long enough to do the lost work again. A notice after that is about something new.
DOUBT_LASTS = timedelta(days=30)
FORGOTTEN = "It may have gone out in the time that a restore forgot."

Notice = tuple[int, str, str]  # Its case's id, its kind, and its `about`.


def forget_unfinished(*, proof: Proof) -> int:
    """Every row that was waiting or on its way becomes unknown. Gives how many."""
    proof.require(RESTORING)
    unfinished = Delivery.objects.filter(state__in=[State.PREPARED, State.SENDING])
    ids = list(unfinished.order_by("pk").values_list("pk", flat=True))
    for start in range(0, len(ids), AT_ONCE):
        rows = batches.read(ids[start : start + AT_ONCE], "case", "owner")
        for row in rows:
            row.state, row.moved_at, row.reply = State.UNKNOWN, proof.standing.now, FORGOTTEN
            row.sender = None
            store.record(proof, row, reply=row.reply)
        store.save(rows)
    return len(ids)


def doubt(notices: Iterable[Notice], *, proof: Proof) -> None:
    proof.require(RESTORING)
    ends_on = proof.standing.today + DOUBT_LASTS
    bulk.insert(
        [
            Doubt(case_id=case, kind=kind, about=about, ends_on=ends_on)
            for case, kind, about in sorted(set(notices))
        ]
    )
