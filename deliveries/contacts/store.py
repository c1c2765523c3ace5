"""The writes to recipients."""

from collections.abc import Mapping, Sequence
from typing import Any

from deliveries.contacts import blocks
from deliveries.contacts.saving import save
from deliveries.ledger import recipient_changes
from deliveries.recipients.models import BlockCause, Recipient, Tie
from workbench.authority.models import Case
from workbench.authority.proofs import Proof
from workbench.database import bulk

CONTACT_FIELDS = ("channel", "address", "postal_address", "consent", "language")
REPLACE_ACTIONS = ("agreement.change_caregiver", "agreement.merge_caregiver")
ADD_ACTIONS = ("import.agreements", "agreement.create", *REPLACE_ACTIONS)
MOVE_ACTIONS = ("agreement.assign", "agreement.transfer", *REPLACE_ACTIONS)
# For each flag, the action that turns it off and the one that turns it on.
FLAG_ACTIONS = {
    "consent": ("recipient.withdraw_consent", "recipient.give_consent"),
    "enabled": ("recipient.disable", "recipient.enable"),
    "safety_hold": ("recipient.clear_hold", "recipient.place_hold"),
    "is_test": ("recipient.unmark_test", "recipient.mark_test"),
}
# For each flag that a failed delivery raises, the cause of the block behind it.
FAILURE_FLAGS = {"bounced": BlockCause.BOUNCE, "returned": BlockCause.RETURN}


def add(recipients: Sequence[Recipient], *, proof: Proof) -> None:
    proof.require(*ADD_ACTIONS, on=proof.subject)
    bulk.insert(recipients)
    for recipient in recipients:
        details = {name: getattr(recipient, name) for name in ("payee_id", *CONTACT_FIELDS)}
        proof.record(recipient, event="recipient.add", after=details)
    blocks.inherit(recipients, proof=proof)


def add_ties(ties: Sequence[Tie], *, proof: Proof) -> None:
    proof.require(*ADD_ACTIONS, on=proof.subject)
    bulk.insert(ties)


def change(
    recipient: Recipient, values: Mapping[str, Any], *, proof: Proof, reason: str = ""
) -> bool:
    """Save the values, and return whether any differed. If so, the epoch has gone up by one."""
    after = {name: value for name, value in values.items() if getattr(recipient, name) != value}
    if not after:
        return False
    for name, value in after.items():
        proof.require(*_actions_that_set(name, value), on=recipient)
    if confirmed := [cause for flag, cause in FAILURE_FLAGS.items() if flag in after]:
        blocks.confirm(recipient, confirmed, proof=proof)
    before = save(recipient, after, proof=proof, reason=reason)
    blocks.update_after_change(recipient, before, proof=proof)
    return True


def record_death(recipient: Recipient, death: str, *, proof: Proof) -> None:
    """Record, or with a blank take back, a death that a decision on an agreement has reported."""
    follow_up = proof.transaction.prove(recipient, code="recipient.follow_decision")
    if change(recipient, {"death": death}, proof=follow_up):
        recipient_changes.reroute(recipient, proof=follow_up)


def merge(duplicate: Recipient, kept: Recipient, *, proof: Proof, reason: str) -> None:
    """Close a duplicate whose agreements have moved. Its waiting notices go to the kept record."""
    proof.require("recipient.merge", on=kept)
    duplicate.blocks.filter(cause=BlockCause.HOLD).update(recipient=kept)
    proof.record(kept, after={"duplicate": duplicate}, reason=reason)
    follow_up = proof.transaction.prove(duplicate, code="recipient.follow_merge")
    save(duplicate, {"merged_into": kept, "enabled": False}, proof=follow_up, reason=reason)
    # Every closed record points straight at the one in use, which is seen through all their cases.
    for earlier in Recipient.objects.filter(merged_into=duplicate).order_by("pk"):
        again = proof.transaction.prove(earlier, code="recipient.follow_merge")
        save(earlier, {"merged_into": kept}, proof=again, reason=reason)
    untied = duplicate.ties.exclude(case__in=kept.ties.values("case"))
    bulk.insert([Tie(recipient=kept, case_id=tie.case_id) for tie in untied])
    recipient_changes.hand_over(duplicate, kept, proof=follow_up)


def follow_cases(moves: Sequence[tuple[Proof, Recipient, Case]]) -> None:
    """Give each locked recipient its case's office and owner. Waiting notices still go."""
    moved: dict[int, tuple[Proof, Recipient]] = {}
    for proof, recipient, case in moves:
        proof.require_within(*MOVE_ACTIONS, case=case)
        before = {"owner": recipient.owner, "office": recipient.office_id}
        if recipient.pk in moved or before == {"owner": case.owner, "office": case.office_id}:
            continue
        recipient.owner, recipient.office_id = case.owner, case.office_id
        recipient.epoch += 1  # The trigger does the same to the stored row.
        moved[recipient.pk] = proof, recipient
        proof.record(
            recipient,
            event="recipient.change_owner",
            before={"recipient_owner": before["owner"]},
            after={"recipient_owner": case.owner},
        )
    bulk.update([recipient for _proof, recipient in moved.values()], "owner", "office")
    for _proof, instance, _case in moves:
        if instance.pk in moved:
            saved = moved[instance.pk][1]
            instance.owner, instance.office_id, instance.epoch = (
                saved.owner,
                saved.office_id,
                saved.epoch,
            )
    recipient_changes.renew(list(moved.values()))


def _actions_that_set(name: str, value: object) -> list[str]:
    """Return the actions that may set a field to this value.

    The value matters, so that a proof to withdraw consent, which a pause allows, cannot give it.
    """
    if name in ("owner", "office"):
        return ["recipient.change_owner"]
    if name == "name":
        return ["recipient.rename"]
    if name == "payee_id":
        return ["recipient.correct_payee_id"]
    if name == "death":
        return ["recipient.record_death", "recipient.undo_death", "recipient.follow_decision"]
    if name in FAILURE_FLAGS and not value:
        return ["recipient.confirm_address"]
    switch = [FLAG_ACTIONS[name][bool(value)]] if name in FLAG_ACTIONS else []
    return switch + ["recipient.change"] * (name in CONTACT_FIELDS)
