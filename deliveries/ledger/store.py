"""The writes to the ledger."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date
from email.utils import parseaddr
from functools import cache
from operator import attrgetter
from typing import Any
from uuid import uuid4

from django.conf import settings
from django.utils.encoding import punycode

from deliveries.codes import OBSOLETE, TRANSITIONS, ChannelName, DeliveryState, Obstacle
from deliveries.ledger import notes, reissues, repeats, send_checks
from deliveries.ledger.models import MUTABLE_FIELDS, CurrentFinding, Delivery
from deliveries.notices import Notice, excess_length
from deliveries.recipients.models import Recipient
from workbench.authority.models import Case
from workbench.authority.proofs import Proof, Uncovered
from workbench.database import bulk

KEY = ("about", "kind", "recipient_id", "business_day")
_key = attrgetter(*KEY)

# The actions whose proofs can take a row to each state. Whoever may notify may also cancel.
MOVERS = {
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
    proof: Proof
    notice: Notice
    case: Case
    # With `about`, a notice is prepared once for its kind, recipient and day, however often asked.
    about: str = ""
    business_day: date | None = None  # The day it fell due, if not today.
    predecessor: Delivery | None = None


def prepare(drafts: Sequence[Draft]) -> list[Delivery]:
    """The rows added. A notice that cannot be addressed is cancelled in the ledger, not dropped.

    The caller holds the locks on each draft's case and recipient.
    """
    for draft in drafts:
        _require_notifier(draft.proof, draft.case, draft.notice.recipient)
    taken: set[tuple[Any, ...]] = set()
    if abouts := {draft.about for draft in drafts} - {""}:
        once = Delivery.objects.filter(about__in=abouts, predecessor=None)
        taken.update(once.exclude(about="").values_list(*KEY))
    new = []
    for draft in drafts:
        row = _drafted(draft)
        if draft.about and not draft.predecessor:
            if _key(row) in taken:
                continue
            taken.add(_key(row))
        new.append((draft.proof, row))
    return add(new)


def reissue(rows: Sequence[Delivery], *, proof: Proof) -> list[Delivery]:
    """Reissue the rows that may still go, under the proof of the change that cancelled them."""
    return _reissue([(proof, row) for row in rows if row.obstacle not in OBSOLETE])


def reissue_each(proofs: Sequence[Proof]) -> list[Delivery]:
    """Each proof is on its own row."""
    return _reissue(pair_with_rows(proofs))


def cancel(rows: Sequence[Delivery], why: Obstacle, *, proof: Proof) -> None:
    """Those of the rows that have not gone. The caller holds their recipients' locks."""
    waiting = [row for row in rows if row.state == DeliveryState.PREPARED]
    for row in waiting:
        row.obstacle = why
    transition_and_save(waiting, DeliveryState.CANCELLED, proof=proof)


def cancel_waiting(recipient: Recipient, *, proof: Proof) -> list[Delivery]:
    """After a change to a recipient, whose lock keeps any sender from claiming these."""
    waiting = recipient.deliveries.filter(state=DeliveryState.PREPARED).order_by("pk")
    rows = list(waiting.select_related("case", "owner"))
    words = send_checks.text_obstacles(rows, proof.access)
    for row in rows:
        why = words.get(row.pk, "")
        row.obstacle = why if why in OBSOLETE else send_checks.recipient_obstacle(row)
    transition_and_save(rows, DeliveryState.CANCELLED, proof=proof)
    return rows


def start_sending(proven: Sequence[ProofAndRow]) -> list[Delivery]:
    """Decide which of the locked rows go, and return those. The others are cancelled.

    One that is only out of date is followed at once by a new row with words that are true.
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
    """One move and its journal entry. `save` must follow."""
    if state == DeliveryState.CANCELLED and proof.action.notifies:
        _require_notifier(proof, row.case, row.recipient, row)
    else:
        proof.require(*MOVERS[state], on=row)
    if state not in TRANSITIONS.get(row.state, ()):
        raise ValueError(f"A {row.state} delivery cannot become {state}.")
    row.state, row.moved_at = state, proof.access.now
    journal_state(
        proof, row, obstacle=row.obstacle, reply="" if state == DeliveryState.AUDITED else row.reply
    )


def save(rows: Sequence[Delivery]) -> None:
    bulk.update(rows, *MUTABLE_FIELDS)


def new_row(proof: Proof, *, business_day: date | None = None, **pins: Any) -> Delivery:
    access, attempt = proof.access, uuid4()
    if pins["channel"] == ChannelName.WEBHOOK:
        pins.setdefault("message_id", f"msg_{attempt.hex}")
    elif pins["channel"]:
        pins["message_id"] = f"<{attempt}@{_domain_of(settings.DEFAULT_FROM_EMAIL)}>"
    return Delivery(
        policy_id=access.policy.version,
        business_day=business_day or access.today,
        authorized_as=proof.action.code,
        authorized_by=access.actor.person,
        attempt=attempt,
        prepared_at=access.now,
        moved_at=access.now,
        **pins,
    )


def add(new: Sequence[ProofAndRow]) -> list[Delivery]:
    """Insert and journal rows whose proofs were checked, and cancel at once what cannot go."""
    if not new:
        return []
    rows = [row for _proof, row in new]
    notes.apply(rows, new[0][0].access.today)
    bulk.insert(rows)
    waiting = [row for row in rows if row.state == DeliveryState.PREPARED]
    stopped = repeats.stop(waiting, new[0][0].access) | send_checks.older_claim_obstacles(waiting)
    for proof, row in new:
        journal_state(proof, row, channel=row.channel, to=row.address)
        if row.state == DeliveryState.PREPARED and (why := _unsendable(row) or stopped.get(row.pk)):
            row.obstacle = why
            transition(row, DeliveryState.CANCELLED, proof=proof)
    save([row for row in rows if row.obstacle])
    if any(row.obstacle == Obstacle.RESTORED for row in rows):
        new[0][0].transaction.remarks.add(repeats.WAITS)
    return rows


def pair_with_rows(proofs: Sequence[Proof]) -> list[ProofAndRow]:
    proven = [(proof, proof.subject) for proof in proofs if isinstance(proof.subject, Delivery)]
    if len(proven) != len(proofs):
        raise Uncovered("Each proof must be on one row of the ledger.")
    return proven


def _reissue(proven: Sequence[ProofAndRow]) -> list[Delivery]:
    """Issue rows again that are known not to have reached their recipients."""
    doubtful = {
        row.pk
        for _, row in proven
        if row.state not in (DeliveryState.REFUSED, DeliveryState.CANCELLED)
    }
    if len(doubtful) > CurrentFinding.objects.filter(pk__in=doubtful, never_went=True).count():
        raise ValueError("A message that may have gone is issued again only after a finding.")
    for proof, row in proven:
        _require_notifier(proof, row.case, row.recipient, row)
        if row.state == DeliveryState.LEGACY_UNKNOWN:
            raise ValueError("An older claim has no words to issue again.")
    return _add_successors(proven)


def _add_successors(proven: Sequence[ProofAndRow]) -> list[Delivery]:
    if not proven:
        return []
    again = reissues.as_of_now([row for _proof, row in proven], proven[0][0].access)
    return add([(proof, _successor(row, again[row.pk], proof)) for proof, row in proven])


def _successor(row: Delivery, again: Delivery, proof: Proof) -> Delivery:
    same = ("kind", "about", "role", "language", "subject", "body", "template_digest")
    # An event keeps its id, by which the partner can tell that it is the same one.
    unmoved = {"channel": row.channel, "address": row.address, "message_id": row.message_id}
    return new_row(
        proof,
        case=row.case,
        business_day=row.business_day,
        predecessor=row,
        **{name: getattr(again, name) for name in same},
        **(_addressed_to(again.recipient) if again.recipient else unmoved),
    )


def _drafted(draft: Draft) -> Delivery:
    notice = draft.notice
    return new_row(
        draft.proof,
        kind=notice.kind,
        about=draft.about,
        case=draft.case,
        role=notice.recipient.role,
        language=notice.language,
        subject=notice.subject,
        body=notice.body,
        template_digest=notice.template_digest,
        business_day=draft.business_day,
        predecessor=draft.predecessor,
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


def _unsendable(row: Delivery) -> str:
    if row.recipient and (why := row.recipient.route.obstacle):
        return why
    if excess_length(row.channel, row.subject, row.body):
        return Obstacle.TOO_LONG
    return ""


def journal_state(proof: Proof, row: Delivery, **facts: str) -> None:
    noun = "event" if row.channel == ChannelName.WEBHOOK else "delivery"
    proof.record(row, event=f"{noun}.{row.state}", after={k: v for k, v in facts.items() if v})


@cache
def _domain_of(sender: str) -> str:
    return punycode(parseaddr(sender)[1].rpartition("@")[2])


def _require_notifier(
    proof: Proof, case: Case | None, recipient: Recipient | None, row: Delivery | None = None
) -> None:
    code = proof.action.code
    if proof.action.notifies and proof.subject is not None:
        if proof.covers(code, on=recipient) or proof.covers(code, on=row):
            return
        if case:
            proof.require_within(code, case=case)
            return
    raise Uncovered(f"A proof of {code} does not cover a notice about {case}.")
