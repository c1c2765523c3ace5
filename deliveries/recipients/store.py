from collections.abc import Mapping, Sequence
from typing import Any

from deliveries.recipients import waiting
from deliveries.recipients.models import Recipient, Tie
from workbench.authority.models import Case
from workbench.authority.proofs import Proof
from workbench.database import bulk
from workbench.live.hints import Hint

CONTACT = ("channel", "address", "postal_address", "consent", "language")
ENROLLING = ("import.agreements", "agreement.create", "agreement.change_caregiver")
LEADING = ("agreement.assign", "agreement.transfer", "agreement.change_caregiver")
NOTING = [
    f"message.{step}" for step in ("activate", "roll_back", "hold", "release", "edit", "approve")
]
# For each flag, the action that turns it off and the one that turns it on.
SWITCHES = {
    "consent": ("recipient.withdraw_consent", "recipient.give_consent"),
    "enabled": ("recipient.disable", "recipient.enable"),
    "safety_hold": ("recipient.clear_hold", "recipient.place_hold"),
    "is_test": ("recipient.unmark_test", "recipient.mark_test"),
}


def add(recipients: Sequence[Recipient], *, proof: Proof) -> None:
    proof.require(*ENROLLING, on=proof.subject)
    bulk.insert(recipients)
    for recipient in recipients:
        details = {name: getattr(recipient, name) for name in ("payee_id", *CONTACT)}
        proof.record(recipient, event="recipient.add", after=details)


def tie(ties: Sequence[Tie], *, proof: Proof) -> None:
    proof.require(*ENROLLING, on=proof.subject)
    bulk.insert(ties)


def change(
    recipient: Recipient, values: Mapping[str, Any], *, proof: Proof, reason: str = ""
) -> bool:
    """Whether anything was different. If so, the database has added one to the epoch."""
    after = {name: value for name, value in values.items() if getattr(recipient, name) != value}
    if not after:
        return False
    for name, value in after.items():
        proof.require(*_changers(name, value), on=recipient)
    before = {name: getattr(recipient, name) for name in after}
    _save(recipient, after)
    proof.record(recipient, before=_worded(before), after=_worded(after), reason=reason)
    for each in recipient.ties.select_related("case__owner"):
        proof.transaction.journal.hints.add(Hint.about(*recipient.key, each.place))
    return True


def follow(moves: Sequence[tuple[Proof, Recipient, Case]]) -> None:
    """Each locked recipient takes that case's office and owner. What waits for them still goes."""
    moved: dict[int, tuple[Proof, Recipient]] = {}
    for proof, recipient, case in moves:
        proof.require_within(*LEADING, case=case)
        before = {"owner": recipient.owner, "office": recipient.office_id}
        if recipient.pk in moved or before == {"owner": case.owner, "office": case.office_id}:
            continue
        recipient.owner, recipient.office_id = case.owner, case.office_id
        recipient.epoch += 1  # As the database is about to.
        moved[recipient.pk] = proof, recipient
        proof.record(
            recipient,
            event="recipient.change_owner",
            before={"recipient_owner": before["owner"]},
            after={"recipient_owner": case.owner},
        )
    bulk.update([recipient for _proof, recipient in moved.values()], "owner", "office")
    for _proof, copy, _case in moves:
        if copy.pk in moved:
            now = moved[copy.pk][1]
            copy.owner, copy.office_id, copy.epoch = now.owner, now.office_id, now.epoch
    waiting.renew(list(moved.values()))


def move_epoch(recipient: Recipient, *, case: Case, proof: Proof) -> None:
    """For a change of standing note, which only its own case's history tells of."""
    proof.require_within(*NOTING, case=case)
    _save(recipient, {"epoch": recipient.epoch})
    waiting.renew([(proof, recipient)])


def _changers(name: str, value: object) -> list[str]:
    """So that a proof to withdraw consent, which a pause admits, cannot give it."""
    if name in ("owner", "office"):
        return ["recipient.change_owner"]
    if name == "name":
        return ["recipient.rename"]
    switch = [SWITCHES[name][bool(value)]] if name in SWITCHES else []
    return switch + ["recipient.change"] * (name in CONTACT)


def _save(recipient: Recipient, values: Mapping[str, Any]) -> None:
    Recipient.objects.filter(pk=recipient.pk).update(**values)
    recipient.refresh_from_db(fields=[*values, "epoch"])


def _worded(values: Mapping[str, Any]) -> dict[str, Any]:
    shared = ("name", "owner", "office", "enabled")
    return {f"recipient_{name}" if name in shared else name: each for name, each in values.items()}
