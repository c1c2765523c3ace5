"""The sender's steps, each one transaction over a batch of rows. None holds a lock over a call."""

import re
from collections.abc import Collection, Sequence
from datetime import timedelta
from typing import NamedTuple

from django.conf import settings
from django.db.models import Exists, F, QuerySet
from django.db.models.functions import Now
from django.utils.translation import gettext_noop

from deliveries.channels.store import disable_endpoint
from deliveries.codes import ChannelName, DeliveryState
from deliveries.contacts import blocks
from deliveries.ledger import store
from deliveries.ledger.models import Delivery, LateReply
from deliveries.recipients import shared_addresses
from deliveries.recipients.models import Recipient
from deliveries.sending import pacing
from deliveries.transports.contract import ProviderQueue, SendResult
from workbench.authority.actors import SYSTEM
from workbench.authority.models import Gate
from workbench.authority.proofs import Proof
from workbench.authority.transaction import Transaction, authority
from workbench.database import leases

BATCH, MOST_BOUNCES = 500, 20
# The permanent status codes for a bad destination address (RFC 3463 and RFC 7505).
NO_SUCH_ADDRESS = r"^5\d\d 5\.1\.([1236]|10)(\D|$)"
# A sender gives up this long before its lease ends, which leaves it time to say so.
LEASE_MARGIN = timedelta(seconds=10)
ABANDONED = gettext_noop("The sender stopped before it recorded a reply.")
NEVER_CALLED = gettext_noop("The sender lost the database as it claimed this, and made no call.")

Ended = Sequence[tuple[Delivery, SendResult]]


class Demand(NamedTuple):
    lines: int  # How many are worth having ready. The claim decides what really goes.
    wait: float = 0


class Claimed(NamedTuple):
    rows: list[Delivery]
    next: Demand


def demand(queue: ProviderQueue, most: int) -> Demand:
    is_open = Exists(Gate.objects.filter(paused=False))
    if not (waiting := len(pacing.claimable(queue).filter(is_open).values_list("pk")[:most])):
        return Demand(0)
    pace = pacing.pace(queue)
    return Demand(pace.allows(queue, waiting), pace.wait)


def claim(queue: ProviderQueue, most: int, *, worker: int, ended: Ended = ()) -> Claimed:
    """Where authority is decided. Rows commit as `sending` before any call is made.

    The outcomes of the calls before are stored in the same commit, which halves the commits.
    """
    with authority("delivery.claim", actor=SYSTEM) as current:
        proof = current.prove()
        _finish(current, queue, ended)
        pace = pacing.pace_for_claim(queue)
        if pace.failures and any(result.state == DeliveryState.DELIVERED for _row, result in ended):
            pacing.end_backoff(queue, proof=current.prove(code="delivery.finish"))
            pace = pacing.pace(queue)
        if not (allowed := pace.allows(queue, most)):
            return Claimed([], Demand(0, pace.wait))
        rows = _read(_lock_oldest(queue, allowed), *Delivery.loaded_with)
        is_full = len(rows) == most
        if pacing.limits_each_chat(queue):
            rows = pacing.one_for_each_chat(rows)
        lease_ends_at = leases.ends_at(timedelta(seconds=settings.SEND_SECONDS) + LEASE_MARGIN)
        for row in rows:
            row.sender, row.lease_ends_at = worker, lease_ends_at
        going = store.start_sending([(proof, row) for row in rows])
        wait = pacing.apply_rate_limit(queue, going, proof=proof)
    return Claimed(going, Demand(most if is_full and not pace.failures and not wait else 0, wait))


def finish(queue: ProviderQueue, ended: Ended) -> None:
    """Store what the provider said. Safe to repeat, for when a commit's outcome was lost."""
    with authority("delivery.finish", actor=SYSTEM) as current:
        _finish(current, queue, ended)
        is_well = any(result.state == DeliveryState.DELIVERED for _row, result in ended)
        if is_well and pacing.pace(queue).failures:
            pacing.end_backoff(queue, proof=current.prove())


def refuse_uncalled(queue: ProviderQueue, *, worker: int, but: Collection[int]) -> None:
    """A claim can commit without its sender hearing so. Its rows provably never went."""
    orphans = pacing.being_sent(queue).filter(sender=worker).exclude(pk__in=but)
    never_called = SendResult(DeliveryState.REFUSED, NEVER_CALLED, is_recipient_failure=True)
    if rows := list(orphans.select_related("case", "owner")):
        finish(queue, [(row, never_called) for row in rows])


def audit() -> bool:
    """Close rows that hold a receipt, and say if more are left. It makes no call."""
    return _close(Delivery.objects.filter(state=DeliveryState.DELIVERED), DeliveryState.AUDITED)


def expire_leases() -> bool:
    """A row whose lease has run out may have gone, and nobody can now say."""
    return _close(
        Delivery.objects.filter(leases.LAPSED, state=DeliveryState.SENDING), DeliveryState.UNKNOWN
    )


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
    for pk, recipient in refused.order_by("pk").values_list("pk", "recipient")[:MOST_BOUNCES]:
        with authority("delivery.bounce", actor=SYSTEM) as current:
            shared_addresses.lock_with_others(Recipient.objects.filter(pk=recipient))
            if row := refused.filter(pk=pk).first():
                blocks.record_failure(row, proof=current.prove())


def _finish(current: Transaction, queue: ProviderQueue, ended: Ended) -> None:
    if not ended:
        return
    rows = Delivery.objects.filter(pk__in=[row.pk for row, _result in ended]).order_by("pk")
    locked = rows.select_for_update(no_key=True).values_list("attempt", "state", "sender")
    owed = {attempt: state for attempt, state, sender in locked if sender is not None}
    proof = current.prove(code="delivery.finish")
    ended = [(row, result) for row, result in ended if row.attempt in owed]
    moved = []
    for row, result in ended:
        row.state = owed[row.attempt]
        if row.state == DeliveryState.SENDING:
            row.reply, row.sender = result.reply, None
            store.transition(row, result.state, proof=proof)
            moved.append(row)
        else:
            _keep_late(row, result, proof)
    store.save(moved)
    if troubles := [(row, result) for row, result in ended if result.is_provider_failure]:
        row, worst = max(troubles, key=lambda each: (each[1].is_gone, each[1].retry_after))
        pacing.back_off(queue, _nameless(worst.reply, row), at_least=worst.retry_after, proof=proof)
        if worst.is_gone:
            disable_endpoint(queue.endpoint, proof=proof, reason=worst.reply)


def _nameless(reply: str, row: Delivery) -> str:
    """Every office reads a channel's health, and a provider may quote the message to refuse it."""
    if not row.recipient_id:
        return reply
    own = (re.escape(each) for each in (row.subject, re.split("[@/]", row.address)[0]) if each)
    quoted = "|".join([r"[^\s<>]+@[^\s<>]+", *(rf"(?<!\w){each}(?!\w)" for each in own)])
    return re.sub(quoted, "[hidden]", reply, flags=re.IGNORECASE)


def _keep_late(row: Delivery, result: SendResult, proof: Proof) -> None:
    """An unknown row never changes, so a late reply is kept beside it as evidence."""
    said = {"state": result.state, "reply": result.reply, "received_at": proof.access.now}
    if LateReply.objects.get_or_create(delivery_id=row.pk, defaults=said)[1]:
        proof.record(row, event="delivery.late_reply", after={"reply": result.reply})


def _close(due: QuerySet[Delivery], state: DeliveryState) -> bool:
    if not due.exists():
        return False
    with authority("delivery.finish", actor=SYSTEM) as current:
        rows = _read(leases.take(due, BATCH), "case", "owner")
        for row in rows:
            row.reply = row.reply or ABANDONED
        store.transition_and_save(rows, state, proof=current.prove())
    return len(rows) == BATCH


def _lock_oldest(queue: ProviderQueue, most: int) -> list[int]:
    """Lock the oldest rows and their recipients, skipping any that others hold."""
    rows = pacing.claimable(queue).select_for_update(no_key=True, skip_locked=True)
    # Selecting a column of the recipient joins that table, and so locks its rows too.
    locked = rows.values_list("pk", "address" if queue.endpoint else "recipient__epoch")
    return [pk for pk, _joined in locked[:most]]


def _read(ids: Collection[int], *relations: str) -> list[Delivery]:
    return list(Delivery.objects.filter(pk__in=ids).select_related(*relations).order_by("pk"))
