"""A sender's transactions, each over a batch of rows. No lock is held during a provider call."""

import re
from collections.abc import Collection, Sequence
from datetime import timedelta
from typing import Any, NamedTuple

from django.conf import settings
from django.db.models import Exists, F, QuerySet
from django.db.models.functions import Now
from django.utils.translation import gettext_noop

from deliveries.codes import ChannelName, DeliveryState
from deliveries.contacts.store import record_failure
from deliveries.ledger import store
from deliveries.ledger.models import Delivery, LateReply
from deliveries.recipients.models import Recipient
from deliveries.recipients.queries import lock_with_others
from deliveries.sending import pacing
from deliveries.sending.channels import disable_endpoint
from deliveries.transports.contract import ProviderQueue, SendResult, unsendable
from workbench.authority.actors import SYSTEM
from workbench.authority.models import Gate
from workbench.authority.proofs import Proof, Transaction
from workbench.authority.transaction import authority
from workbench.database import compiled, leases

BATCH_SIZE, MAX_BOUNCES = 500, 20
# The permanent status codes for a bad destination address (RFC 3463 and RFC 7505).
NO_SUCH_ADDRESS = r"^5\d\d 5\.1\.([1236]|10)(\D|$)"
# A sender gives up this long before its lease ends, which leaves it time to say so.
LEASE_MARGIN = timedelta(seconds=10)
ABANDONED = gettext_noop("The sender stopped before it recorded a reply.")
NEVER_CALLED = gettext_noop("The sender lost the database as it claimed this, and made no call.")

CallResults = Sequence[tuple[Delivery, SendResult]]


class Claimed(NamedTuple):
    rows: list[Delivery]
    has_more: bool  # More rows may be claimed at once.
    wait: float


def demand(queue: ProviderQueue, limit: int) -> tuple[int, float]:
    """Return how many connections the waiting rows could use, and how long to wait."""
    is_open = Exists(Gate.objects.filter(paused=False))
    if not (waiting := len(pacing.claimable(queue).filter(is_open).values_list("pk")[:limit])):
        return 0, 0
    pace = pacing.pace(queue)
    return pace.allows(queue, waiting), pace.wait


def claim(queue: ProviderQueue, limit: int, *, worker: int, results: CallResults = ()) -> Claimed:
    """Check the oldest rows and commit them as `sending`, before any call is made.

    The results of earlier calls are stored in the same transaction, which halves the commits.
    """
    with authority("delivery.claim", actor=SYSTEM) as current:
        proof = current.prove()
        _finish(current, queue, results)
        pace = pacing.pace_for_claim(queue)
        if pace.failures and _any_delivered(results):
            pacing.end_backoff(queue, proof=current.prove(code="delivery.finish"))
            pace = pacing.pace(queue)
        if not (allowed := pace.allows(queue, limit)):
            return Claimed([], False, pace.wait)
        locked = _locking_oldest(queue, allowed).values()
        rows = _read([pk for pk, _joined in locked], Delivery.loaded_with)
        is_full = len(rows) == limit
        if pacing.limits_each_chat(queue):
            rows = pacing.one_for_each_chat(rows)
        lease_ends_at = leases.ends_at(timedelta(seconds=settings.SEND_SECONDS) + LEASE_MARGIN)
        for row in rows:
            row.sender, row.lease_ends_at = worker, lease_ends_at
        sending = store.start_sending([(proof, row) for row in rows])
        wait = pacing.apply_rate_limit(queue, sending, proof=proof)
    return Claimed(sending, is_full and not pace.failures and not wait, wait)


def finish(queue: ProviderQueue, results: CallResults) -> None:
    """Store the results of calls. It is safe to repeat, if a commit's outcome was lost."""
    with authority("delivery.finish", actor=SYSTEM) as current:
        _finish(current, queue, results)
        if _any_delivered(results) and pacing.pace(queue).failures:
            pacing.end_backoff(queue, proof=current.prove())


def refuse_uncalled(queue: ProviderQueue, *, worker: int, keep: Collection[int]) -> None:
    """Refuse this worker's sending rows, except those to keep, for which it made a call.

    A claim can commit without its sender hearing so. The rows of such a claim were never sent.
    """
    orphans = pacing.being_sent(queue).filter(sender=worker).exclude(pk__in=keep)
    if rows := list(orphans.select_related("case", "owner")):
        finish(queue, [(row, unsendable(NEVER_CALLED)) for row in rows])


def audit() -> bool:
    """Mark a batch of delivered rows as audited, and return whether more may be left."""
    delivered = Delivery.objects.filter(state=DeliveryState.DELIVERED)
    return _transition_batch(delivered, DeliveryState.AUDITED)


def expire_leases() -> bool:
    """Make a batch of rows unknown whose leases have run out, since they may have been sent."""
    expired = Delivery.objects.filter(leases.LAPSED, state=DeliveryState.SENDING)
    return _transition_batch(expired, DeliveryState.UNKNOWN)


def record_bounces() -> None:
    """Stop using each email address that the mail server has lately said does not exist.

    It is apart from `finish`, which must not wait for a recipient's lock. Marking an address
    moves its recipient's epoch, so each refusal counts once, even after the address is confirmed.
    """
    refused = Delivery.objects.filter(
        state=DeliveryState.REFUSED,
        channel=ChannelName.EMAIL,
        moved_at__gt=Now() - timedelta(days=1),
        reply__regex=NO_SUCH_ADDRESS,
        successor=None,
        recipient__epoch=F("recipient_epoch"),
        recipient__bounced=False,
    )
    for pk, recipient in refused.order_by("pk").values_list("pk", "recipient")[:MAX_BOUNCES]:
        with authority("delivery.bounce", actor=SYSTEM) as current:
            lock_with_others(Recipient.objects.filter(pk=recipient))
            if row := refused.filter(pk=pk).first():
                record_failure(row, proof=current.prove())


def _finish(current: Transaction, queue: ProviderQueue, results: CallResults) -> None:
    if not results:
        return
    rows = Delivery.objects.filter(pk__in=[row.pk for row, _result in results]).order_by("pk")
    locked = rows.select_for_update(no_key=True).values_list("attempt", "state", "sender")
    unfinished = {attempt: state for attempt, state, sender in locked if sender is not None}
    proof = current.prove(code="delivery.finish")
    results = [(row, result) for row, result in results if row.attempt in unfinished]
    moved = []
    for row, result in results:
        row.state = unfinished[row.attempt]
        if row.state == DeliveryState.SENDING:
            row.reply, row.sender = result.reply, None
            store.transition(row, result.state, proof=proof)
            moved.append(row)
        else:
            _store_late_reply(row, result, proof)
    store.save(moved)
    if failures := [(row, result) for row, result in results if result.is_provider_failure]:
        row, worst = max(failures, key=lambda each: (each[1].is_gone, each[1].retry_after))
        pacing.back_off(queue, _redacted(worst.reply, row), at_least=worst.retry_after, proof=proof)
        if worst.is_gone:
            disable_endpoint(queue.endpoint, proof=proof, reason=worst.reply)


def _any_delivered(results: CallResults) -> bool:
    return any(result.state == DeliveryState.DELIVERED for _row, result in results)


def _redacted(reply: str, row: Delivery) -> str:
    """Hide any address or subject that a reply quotes, as every office reads channel health."""
    if not row.recipient_id:
        return reply
    own = (re.escape(each) for each in (row.subject, re.split("[@/]", row.address)[0]) if each)
    quoted = "|".join([r"[^\s<>]+@[^\s<>]+", *(rf"(?<!\w){each}(?!\w)" for each in own)])
    return re.sub(quoted, "[hidden]", reply, flags=re.IGNORECASE)


def _store_late_reply(row: Delivery, result: SendResult, proof: Proof) -> None:
    """Keep a reply as evidence beside its row, because an unknown row never changes."""
    fields = {"state": result.state, "reply": result.reply, "received_at": proof.access.now}
    if LateReply.objects.get_or_create(delivery_id=row.pk, defaults=fields)[1]:
        proof.record(row, event="delivery.late_reply", after={"reply": result.reply})


def _transition_batch(due: QuerySet[Delivery], state: DeliveryState) -> bool:
    if not due.exists():
        return False
    with authority("delivery.finish", actor=SYSTEM) as current:
        rows = _read(leases.take(due, BATCH_SIZE), ("case", "owner"))
        for row in rows:
            row.reply = row.reply or ABANDONED
        store.transition_and_save(rows, state, proof=current.prove())
    return len(rows) == BATCH_SIZE


def _read(ids: Collection[int], relations: tuple[str, ...]) -> list[Delivery]:
    return _reading(relations).models(ids=ids) if ids else []


# These two are compiled because every claim runs them, and senders wait for each claim.
@compiled.statement
def _locking_oldest(queue: ProviderQueue, limit: int) -> QuerySet[Delivery, Any]:
    """Lock the oldest rows and their recipients, skipping any that others hold."""
    rows = pacing.claimable(queue).select_for_update(no_key=True, skip_locked=True)
    # Selecting a column of the recipient makes the statement lock that row too.
    return rows.values_list("pk", "address" if queue.endpoint else "recipient__epoch")[:limit]


@compiled.statement
def _reading(relations: tuple[str, ...]) -> QuerySet[Delivery]:
    rows = Delivery.objects.filter(pk__in=compiled.Ids("ids"))
    return rows.select_related(*relations).order_by("pk")
