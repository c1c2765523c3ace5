"""The writes that add rows to the ledger and change their states."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date
from email.utils import parseaddr
from functools import cache
from operator import attrgetter
from typing import Any
from uuid import uuid4

from django.conf import settings

from deliveries.codes import OBSOLETE, TRANSITIONS, ChannelName, DeliveryState, Obstacle
from deliveries.ledger import repeats, send_checks
from deliveries.ledger.models import MUTABLE_FIELDS, CurrentFinding, Delivery
from deliveries.ledger.queries import NOT_SENT
from deliveries.notices import Notice
from deliveries.recipients.addresses import ascii_domain
from deliveries.recipients.models import Recipient
from workbench.authority.models import Case
from workbench.authority.proofs import Proof, Uncovered
from workbench.database import bulk

UNIQUE_FIELDS = ("about", "kind", "recipient_id", "business_day")
_unique_key = attrgetter(*UNIQUE_FIELDS)

# The actions whose proofs can take a row to each state. Whoever may notify may also cancel.
ACTIONS_BY_NEW_STATE = {
    DeliveryState.SENDING: ("delivery.claim", "letter.print"),
    DeliveryState.CANCELLED: ("delivery.claim", "letter.print"),
    DeliveryState.DELIVERED: ("delivery.finish", "letter.settle"),
    DeliveryState.REFUSED: ("delivery.finish", "letter.settle"),
    DeliveryState.UNKNOWN: ("delivery.finish",),
    DeliveryState.AUDITED: ("delivery.finish",),
}

ProofAndRow = tuple[Proof, Delivery]


@dataclass(frozen=True)
class Draft:
    """A notice to add to the ledger, with the proof of the change that calls for it."""

    proof: Proof
    notice: Notice
    case: Case
    # With `about`, a notice is prepared once for its kind, recipient and day, however often asked.
    about: str = ""
    business_day: date | None = None  # The day it fell due, if not today.
    predecessor: Delivery | None = None


def prepare(drafts: Sequence[Draft]) -> list[Delivery]:
    """Add and return a row for each draft. One that cannot be addressed is added as canceled.

    The caller holds the locks on each draft's case and recipient.
    """
    for draft in drafts:
        _require_notifier(draft.proof, draft.case, draft.notice.recipient)
    taken: set[tuple[Any, ...]] = set()
    if abouts := {draft.about for draft in drafts} - {""}:
        originals = Delivery.objects.filter(about__in=abouts, predecessor=None)
        taken.update(originals.exclude(about="").values_list(*UNIQUE_FIELDS))
    new = []
    for draft in drafts:
        row = _row_from_draft(draft)
        if draft.about and not draft.predecessor:
            if _unique_key(row) in taken:
                continue
            taken.add(_unique_key(row))
        new.append((draft.proof, row))
    return add(new)


def reissue(rows: Sequence[Delivery], *, proof: Proof) -> list[Delivery]:
    """Reissue the rows that may still go, under the proof of the change that canceled them."""
    return _reissue([(proof, row) for row in rows if row.obstacle not in OBSOLETE])


def reissue_each(proofs: Sequence[Proof]) -> list[Delivery]:
    """Reissue the row that each proof is on."""
    return _reissue(pair_with_rows(proofs))


def cancel(rows: Sequence[Delivery], why: Obstacle, *, proof: Proof) -> None:
    """Cancel those of the rows that are waiting. The caller holds their recipients' locks."""
    waiting = [row for row in rows if row.state == DeliveryState.PREPARED]
    for row in waiting:
        row.obstacle = why
    transition_and_save(waiting, DeliveryState.CANCELLED, proof=proof)


def cancel_waiting(recipient: Recipient, *, proof: Proof) -> list[Delivery]:
    """Cancel and return a changed recipient's waiting rows.

    The caller holds the recipient's lock, which keeps any sender from claiming them.
    """
    waiting = recipient.deliveries.filter(state=DeliveryState.PREPARED).order_by("pk")
    rows = list(waiting.select_related("case", "owner"))
    text_obstacles = send_checks.text_obstacles(rows, proof.access)
    for row in rows:
        why = text_obstacles.get(row.pk, "")
        row.obstacle = why if why in OBSOLETE else send_checks.recipient_obstacle(row)
    transition_and_save(rows, DeliveryState.CANCELLED, proof=proof)
    return rows


def start_sending(proven: Sequence[ProofAndRow]) -> list[Delivery]:
    """Mark as sending and return the locked rows that may go, and cancel the others.

    A row that is only out of date is followed at once by a new row with the current text.
    """
    if not proven:
        return []
    stopped = send_checks.obstacles([row for _proof, row in proven], proven[0][0].access)
    for proof, row in proven:
        if why := stopped.get(row.pk):
            row.obstacle, row.sender, row.lease_ends_at = why, None, None
        transition(row, DeliveryState.CANCELLED if why else DeliveryState.SENDING, proof=proof)
    save([row for _proof, row in proven])
    _add_successors([(proof, row) for proof, row in proven if row.obstacle == Obstacle.OUTDATED])
    return [row for _proof, row in proven if row.state == DeliveryState.SENDING]


def transition_and_save(rows: Sequence[Delivery], state: DeliveryState, *, proof: Proof) -> None:
    """Save locked rows in a new state, with the obstacle or reply already set on them."""
    for row in rows:
        transition(row, state, proof=proof)
    save(rows)


def transition(row: Delivery, state: DeliveryState, *, proof: Proof) -> None:
    """Change a row's state in memory, and journal it. The caller must then call `save`."""
    if state == DeliveryState.CANCELLED and proof.action.notifies:
        _require_notifier(proof, row.case, row.recipient, row)
    else:
        proof.require(*ACTIONS_BY_NEW_STATE[state], on=row)
    if state not in TRANSITIONS.get(row.state, ()):
        raise ValueError(f"A {row.state} delivery cannot become {state}.")
    row.state, row.moved_at = state, proof.access.now
    journal_state(
        proof, row, obstacle=row.obstacle, reply="" if state == DeliveryState.AUDITED else row.reply
    )


def save(rows: Sequence[Delivery]) -> None:
    bulk.update(rows, *MUTABLE_FIELDS)


def new_row(proof: Proof, *, business_day: date | None = None, **fields: Any) -> Delivery:
    """Return an unsaved row, with its ids and the authority under which it is prepared."""
    access, attempt = proof.access, uuid4()
    if fields["channel"] == ChannelName.WEBHOOK:
        fields.setdefault("message_id", f"msg_{attempt.hex}")
    elif fields["channel"]:
        fields["message_id"] = f"<{attempt}@{_domain_of(settings.DEFAULT_FROM_EMAIL)}>"
    return Delivery(
        policy_id=access.policy.version,
        business_day=business_day or access.today,
        authorized_as=proof.action.code,
        authorized_by=access.actor.person,
        attempt=attempt,
        prepared_at=access.now,
        moved_at=access.now,
        **fields,
    )


def add(new: Sequence[ProofAndRow]) -> list[Delivery]:
    """Insert and journal rows whose proofs were checked, and cancel at once what cannot go."""
    if not new:
        return []
    rows = [row for _proof, row in new]
    transaction = new[0][0].transaction
    send_checks.apply_notes(rows, transaction.access.today)
    bulk.insert(rows)
    waiting = [row for row in rows if row.state == DeliveryState.PREPARED]
    stopped = repeats.obstacles(waiting, transaction.access)
    stopped |= send_checks.older_claim_obstacles(waiting)
    for proof, row in new:
        journal_state(proof, row, channel=row.channel, to=row.address)
        if row.state != DeliveryState.PREPARED:
            continue
        unreachable = row.recipient.route.obstacle if row.recipient else ""
        too_long = send_checks.length_obstacle(row, row.channel)
        if why := unreachable or too_long or stopped.get(row.pk):
            row.obstacle = why
            transition(row, DeliveryState.CANCELLED, proof=proof)
    save([row for row in rows if row.obstacle])
    if any(row.obstacle == Obstacle.RESTORED for row in rows):
        transaction.remarks.add(repeats.WAITS_FOR_SUPERVISOR)
    return rows


def pair_with_rows(proofs: Sequence[Proof]) -> list[ProofAndRow]:
    """Pair each proof with its subject, which must be a row of the ledger."""
    proven = [(proof, proof.subject) for proof in proofs if isinstance(proof.subject, Delivery)]
    if len(proven) != len(proofs):
        raise Uncovered("Each proof must be on one row of the ledger.")
    return proven


def _reissue(proven: Sequence[ProofAndRow]) -> list[Delivery]:
    """Reissue rows, provided that they are known not to have reached their recipients."""
    maybe_sent = {row.pk for _proof, row in proven if row.state not in NOT_SENT}
    if len(maybe_sent) > CurrentFinding.objects.filter(pk__in=maybe_sent, never_went=True).count():
        raise ValueError("A message that may have gone is issued again only after a finding.")
    for proof, row in proven:
        _require_notifier(proof, row.case, row.recipient, row)
        if row.state == DeliveryState.LEGACY_UNKNOWN:
            raise ValueError("An older claim has no words to issue again.")
    return _add_successors(proven)


def _add_successors(proven: Sequence[ProofAndRow]) -> list[Delivery]:
    if not proven:
        return []
    again = send_checks.as_of_now([row for _proof, row in proven], proven[0][0].access)
    return add([(proof, _successor(row, again[row.pk], proof)) for proof, row in proven])


def _successor(row: Delivery, again: Delivery, proof: Proof) -> Delivery:
    same = ("about", "role", *send_checks.TEXT_FIELDS)
    # An event keeps its id, by which the partner can tell that it is the same one.
    same_endpoint = {"channel": row.channel, "address": row.address, "message_id": row.message_id}
    return new_row(
        proof,
        case=row.case,
        business_day=row.business_day,
        predecessor=row,
        **{name: getattr(again, name) for name in same},
        **(_addressed_to(again.recipient) if again.recipient else same_endpoint),
    )


def _row_from_draft(draft: Draft) -> Delivery:
    notice = draft.notice
    return new_row(
        draft.proof,
        about=draft.about,
        case=draft.case,
        role=notice.recipient.role,
        business_day=draft.business_day,
        predecessor=draft.predecessor,
        **{name: getattr(notice, name) for name in send_checks.TEXT_FIELDS},
        **_addressed_to(notice.recipient),
    )


def _addressed_to(recipient: Recipient) -> dict[str, Any]:
    route = recipient.route
    return {
        "recipient": recipient,
        "recipient_epoch": recipient.epoch,
        "owner": recipient.owner,
        "channel": route.channel,
        "address": route.address,
    }


def journal_state(proof: Proof, row: Delivery, **facts: str) -> None:
    noun = "event" if row.channel == ChannelName.WEBHOOK else "delivery"
    proof.record(row, event=f"{noun}.{row.state}", after={k: v for k, v in facts.items() if v})


@cache
def _domain_of(sender: str) -> str:
    return ascii_domain(parseaddr(sender)[1].rpartition("@")[2])


def _require_notifier(
    proof: Proof, case: Case | None, recipient: Recipient | None, row: Delivery | None = None
) -> None:
    """Raise unless the proof's action may send notices, and covers this one."""
    code = proof.action.code
    if proof.action.notifies and proof.subject is not None:
        if proof.covers(code, on=recipient) or proof.covers(code, on=row):
            return
        if case:
            proof.require_within(code, case=case)
            return
    raise Uncovered(f"A proof of {code} does not cover a notice about {case}.")
