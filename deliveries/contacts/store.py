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
REPLACING = ("agreement.change_caregiver", "agreement.merge_caregiver")
ENROLLING = ("import.agreements", "agreement.create", *REPLACING)
LEADING = ("agreement.assign", "agreement.transfer", *REPLACING)
# For each flag, the action that turns it off and the one that turns it on.
SWITCHES = {
    "consent": ("recipient.withdraw_consent", "recipient.give_consent"),
    "enabled": ("recipient.disable", "recipient.enable"),
    "safety_hold": ("recipient.clear_hold", "recipient.place_hold"),
    "is_test": ("recipient.unmark_test", "recipient.mark_test"),
}
# For each flag that a failed delivery raises, the cause of the block behind it.
FAILURES = {"bounced": BlockCause.BOUNCE, "returned": BlockCause.RETURN}


def add(recipients: Sequence[Recipient], *, proof: Proof) -> None:
    proof.require(*ENROLLING, on=proof.subject)
    bulk.insert(recipients)
    for recipient in recipients:
        details = {name: getattr(recipient, name) for name in ("payee_id", *CONTACT_FIELDS)}
        proof.record(recipient, event="recipient.add", after=details)
    blocks.inherit(recipients, proof=proof)


def add_ties(ties: Sequence[Tie], *, proof: Proof) -> None:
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
    if confirmed := [cause for flag, cause in FAILURES.items() if flag in after]:
        blocks.confirm(recipient, confirmed, proof=proof)
    before = save(recipient, after, proof=proof, reason=reason)
    blocks.follow_change(recipient, before, proof=proof)
    return True


def record_death(recipient: Recipient, death: str, *, proof: Proof) -> None:
    """Record, or with a blank take back, a death that a decision on an agreement has reported."""
    further = proof.transaction.prove(recipient, code="recipient.follow_decision")
    if change(recipient, {"death": death}, proof=further):
        recipient_changes.reroute(recipient, proof=further)


def merge(duplicate: Recipient, kept: Recipient, *, proof: Proof, reason: str) -> None:
    """Close a duplicate whose agreements have moved. Its waiting notices go to the kept record."""
    proof.require("recipient.merge", on=kept)
    duplicate.blocks.filter(cause=BlockCause.HOLD).update(recipient=kept)
    proof.record(kept, after={"duplicate": duplicate}, reason=reason)
    further = proof.transaction.prove(duplicate, code="recipient.follow_merge")
    save(duplicate, {"merged_into": kept, "enabled": False}, proof=further, reason=reason)
    # Every closed record points straight at the one in use, which is seen through all their cases.
    for earlier in Recipient.objects.filter(merged_into=duplicate).order_by("pk"):
        again = proof.transaction.prove(earlier, code="recipient.follow_merge")
        save(earlier, {"merged_into": kept}, proof=again, reason=reason)
    untied = duplicate.ties.exclude(case__in=kept.ties.values("case"))
    bulk.insert([Tie(recipient=kept, case_id=tie.case_id) for tie in untied])
    recipient_changes.hand_over(duplicate, kept, proof=further)


def follow_cases(moves: Sequence[tuple[Proof, Recipient, Case]]) -> None:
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
    recipient_changes.renew(list(moved.values()))


def _changers(name: str, value: object) -> list[str]:
    """So that a proof to withdraw consent, which a pause admits, cannot give it."""
    if name in ("owner", "office"):
        return ["recipient.change_owner"]
    if name == "name":
        return ["recipient.rename"]
    if name == "payee_id":
        return ["recipient.correct_payee_id"]
    if name == "death":
        return ["recipient.record_death", "recipient.undo_death", "recipient.follow_decision"]
    if name in FAILURES and not value:
        return ["recipient.confirm_address"]
    switch = [SWITCHES[name][bool(value)]] if name in SWITCHES else []
    return switch + ["recipient.change"] * (name in CONTACT_FIELDS)
