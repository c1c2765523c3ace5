"""The writes to recipients, and to the blocks on their addresses."""

from collections.abc import Mapping, Sequence
from typing import Any

from django.db.models import Func, QuerySet, TextField, Value
from django.db.models.functions import Coalesce, Lower

from deliveries.codes import ChannelName
from deliveries.ledger import recipient_changes
from deliveries.ledger.models import Delivery
from deliveries.recipients import queries
from deliveries.recipients.actions import FollowAddress
from deliveries.recipients.models import (
    DIED,
    AddressBlock,
    BlockCause,
    Death,
    PostalKey,
    Recipient,
    Tie,
)
from workbench.authority.hints import Hint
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
# The journal words these facts differently for other kinds of record.
AMBIGUOUS_FIELDS = ("name", "owner", "office", "enabled")


def add(recipients: Sequence[Recipient], *, proof: Proof) -> None:
    proof.require(*ADD_ACTIONS, on=proof.subject)
    bulk.insert(recipients)
    for recipient in recipients:
        details = {name: getattr(recipient, name) for name in ("payee_id", *CONTACT_FIELDS)}
        proof.record(recipient, event="recipient.add", after=details)
    # A block that is already on an address applies to a new record too.
    if recipients and AddressBlock.objects.exists():
        by_id = {recipient.pk: recipient for recipient in recipients}
        added = Recipient.objects.filter(pk__range=(min(by_id), max(by_id)))
        for pk, flags in queries.flags_to_change(added).items():
            if pk in by_id:
                _save(by_id[pk], flags, proof=proof, event=FollowAddress.code)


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
    for cause in (FAILURE_FLAGS[flag] for flag in after if flag in FAILURE_FLAGS):
        queries.blocks_on(recipient, cause).delete()
        recipient.blocks.filter(cause=cause, key=Lower(Value(recipient.postal_address))).delete()
    before = _save(recipient, after, proof=proof, reason=reason)
    _update_blocks(recipient, before, proof=proof)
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
    _save(duplicate, {"merged_into": kept, "enabled": False}, proof=follow_up, reason=reason)
    # Every closed record points straight at the one in use, which is seen through all their cases.
    for earlier in Recipient.objects.filter(merged_into=duplicate).order_by("pk"):
        again = proof.transaction.prove(earlier, code="recipient.follow_merge")
        _save(earlier, {"merged_into": kept}, proof=again, reason=reason)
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
            for name in ("owner", "office_id", "epoch"):
                setattr(instance, name, getattr(saved, name))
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


def _save(
    recipient: Recipient,
    values: Mapping[str, Any],
    *,
    proof: Proof,
    reason: str = "",
    event: str = "",
) -> dict[str, Any]:
    """Save values that the caller's proof covers, and return those that they replaced."""
    before = {name: getattr(recipient, name) for name in values}
    Recipient.objects.filter(pk=recipient.pk).update(**values)
    recipient.refresh_from_db(fields=[*values, "epoch"])
    proof.record(
        recipient, event=event, before=_as_facts(before), after=_as_facts(values), reason=reason
    )
    for tie in recipient.ties.select_related("case__owner"):
        proof.transaction.journal.hints.add(Hint.about(*recipient.key, tie.place))
    return before


def _as_facts(values: Mapping[str, Any]) -> dict[str, Any]:
    return {f"recipient_{k}" if k in AMBIGUOUS_FIELDS else k: value for k, value in values.items()}


def _update_blocks(recipient: Recipient, before: Mapping[str, Any], *, proof: Proof) -> None:
    """Place or lift the blocks that a saved change calls for. `before` has the old values."""
    old_address = before.get("address", recipient.address)
    has_moved = old_address.lower() != recipient.address.lower()
    affected = queries.sharing_with(recipient)
    if before.get("consent") is True and old_address:
        _place(BlockCause.WITHDRAWAL, recipient, Lower(Value(old_address)))
        affected = queries.recipients_at(old_address, recipient.postal_address) | affected
    elif before.get("consent") is False and not has_moved:
        queries.blocks_on(recipient, BlockCause.WITHDRAWAL).delete()
    if before.get("safety_hold") is True:
        _lift_hold(recipient, proof)
    elif "safety_hold" in before or (recipient.safety_hold and queries.has_own_hold(recipient)):
        _place_hold(recipient)
    if flags := queries.flags_to_change(Recipient.objects.filter(pk=recipient.pk)):
        _save(recipient, flags[recipient.pk], proof=proof, event=FollowAddress.code)
    _apply_blocks(affected.exclude(pk=recipient.pk), proof)
    if "death" in before and (before["death"] in DIED) != recipient.has_died:
        _follow_death(recipient, proof)


def block_addresses(recipient: Recipient, flag: str, *, proof: Proof, reason: str) -> None:
    """Place a withdrawal or a hold on a record whose own flag already has that effect."""
    if flag == "consent":
        proof.require("recipient.withdraw_consent", on=recipient)
        _place(BlockCause.WITHDRAWAL, recipient, Lower(Value(recipient.address)))
        affected = queries.recipients_at(recipient.address)
    else:
        proof.require("recipient.place_hold", on=recipient)
        _place_hold(recipient)
        affected = queries.sharing_with(recipient)
    proof.record(recipient, reason=reason)
    _apply_blocks(affected, proof)


def record_failure(delivery: Delivery, *, proof: Proof) -> None:
    """Stop using the address at which this notice bounced, or from which it came back."""
    proof.require("delivery.find", "delivery.bounce", on=delivery)
    assert delivery.recipient is not None
    address = Value(delivery.address, TextField())
    key: Func
    if delivery.channel == ChannelName.LETTER:
        cause, key = BlockCause.RETURN, Coalesce(PostalKey(address), Lower(address))
    else:
        cause, key = BlockCause.BOUNCE, Lower(address)
    AddressBlock.objects.create(
        cause=cause, key=key, recipient=delivery.recipient, delivery=delivery
    )
    _apply_blocks(_at_address_of(delivery), proof)


def retract_failure(delivery: Delivery, *, proof: Proof) -> None:
    """Lift the block that an earlier finding placed, now that the notice is known to have come."""
    proof.require("delivery.find", on=delivery)
    if AddressBlock.objects.filter(delivery=delivery).delete()[0]:
        _apply_blocks(_at_address_of(delivery), proof)


def _place(cause: BlockCause, recipient: Recipient, key: Func) -> None:
    if not recipient.blocks.filter(cause=cause, key=key).exists():
        AddressBlock.objects.create(cause=cause, key=key, recipient=recipient)


def _place_hold(recipient: Recipient) -> None:
    """Block both addresses.

    The empty key of a missing address matches nothing, but shows that the hold is their own.
    """
    _place(BlockCause.HOLD, recipient, Lower(Value(recipient.address)))
    postal_key = Coalesce(PostalKey(Value(recipient.postal_address)), Value("", TextField()))
    _place(BlockCause.HOLD, recipient, postal_key)


def _lift_hold(recipient: Recipient, proof: Proof) -> None:
    """Release the records that were held only because this one was."""
    held = queries.held_through(recipient)
    recipient.blocks.filter(cause=BlockCause.HOLD).delete()
    Recipient.lock(held.values("pk"))
    for other in held.filter(safety_hold=True).select_related("owner").order_by("pk"):
        if not queries.has_own_hold(other) and not queries.is_held_through_another(other):
            _set_flags(other, {"safety_hold": False}, proof)


def _follow_death(recipient: Recipient, proof: Proof) -> None:
    """Hold the notices of their namesakes, or release them if the death was taken back.

    A parent and a child can share a name and an address, so a supervisor decides who has died.
    """
    Recipient.lock([other.pk for other in queries.namesakes(recipient)])
    others = queries.namesakes(recipient)
    someone_died = any(each.has_died for each in (recipient, *others))
    for other in others:
        if recipient.has_died and not other.death:
            _set_flags(other, {"death": Death.UNCLEAR}, proof)
        elif not someone_died and other.death:
            changes = queries.death_changes(other)
            if changes and changes[-1].action == FollowAddress.code:  # Nobody recorded it by hand.
                _set_flags(other, {"death": ""}, proof)


def _at_address_of(delivery: Delivery) -> QuerySet[Recipient]:
    field = "postal_address" if delivery.channel == ChannelName.LETTER else "address"
    same = queries.recipients_at(**{field: delivery.address})
    return Recipient.objects.filter(pk__in=[delivery.recipient_id, *(each.pk for each in same)])


def _apply_blocks(recipients: QuerySet[Recipient], proof: Proof) -> None:
    """Set each record's flags to match the blocks on its addresses.

    Only the records that must change are locked, and each is checked again under its lock.
    """
    if not (ids := list(queries.flags_to_change(recipients))):
        return
    Recipient.lock(ids)
    locked = Recipient.objects.filter(pk__in=ids).select_related("owner").order_by("pk")
    changes = queries.flags_to_change(locked)
    for recipient in locked.filter(pk__in=changes):
        _set_flags(recipient, changes[recipient.pk], proof)


def _set_flags(recipient: Recipient, flags: Mapping[str, Any], proof: Proof) -> None:
    follow_up = proof.transaction.prove(recipient, code=FollowAddress.code)
    _save(recipient, flags, proof=follow_up)
    recipient_changes.reroute(recipient, proof=follow_up)
