"""The writes that place and lift blocks on addresses, and update every record that has them."""

from collections.abc import Mapping, Sequence
from typing import Any

from django.db.models import Func, QuerySet, TextField, Value
from django.db.models.functions import Coalesce, Lower

from deliveries.codes import ChannelName
from deliveries.contacts.saving import save
from deliveries.ledger import recipient_changes
from deliveries.ledger.models import Delivery
from deliveries.recipients.models import DIED, AddressBlock, BlockCause, Death, PostalKey, Recipient
from deliveries.recipients.queries import (
    blocks_on,
    death_changes,
    flags_to_change,
    has_own_hold,
    is_held_through_another,
    namesakes,
    recipients_at,
    recipients_with_keys,
    sharing_with,
)
from workbench.authority.proofs import Proof

FOLLOW_ADDRESS = "recipient.follow_address"


def inherit(new: Sequence[Recipient], *, proof: Proof) -> None:
    """Apply the blocks that are already on their addresses to records that were just added."""
    if not new or not AddressBlock.objects.exists():
        return
    by_id = {recipient.pk: recipient for recipient in new}
    added = Recipient.objects.filter(pk__range=(min(by_id), max(by_id)))
    for pk, flags in flags_to_change(added).items():
        if pk in by_id:
            save(by_id[pk], flags, proof=proof, event=FOLLOW_ADDRESS)


def update_after_change(recipient: Recipient, before: Mapping[str, Any], *, proof: Proof) -> None:
    """Place or lift the blocks that a saved change calls for. `before` has the old values."""
    old_address = before.get("address", recipient.address)
    has_moved = old_address.lower() != recipient.address.lower()
    affected = sharing_with(recipient)
    if before.get("consent") is True and old_address:
        _place(BlockCause.WITHDRAWAL, recipient, Lower(Value(old_address)))
        affected = recipients_at(old_address, recipient.postal_address) | affected
    elif before.get("consent") is False and not has_moved:
        blocks_on(recipient, BlockCause.WITHDRAWAL).delete()
    if before.get("safety_hold") is True:
        _lift_hold(recipient, proof)
    elif "safety_hold" in before or (recipient.safety_hold and has_own_hold(recipient)):
        _place_hold(recipient)
    if flags := flags_to_change(Recipient.objects.filter(pk=recipient.pk)):
        save(recipient, flags[recipient.pk], proof=proof, event=FOLLOW_ADDRESS)
    _apply_blocks(affected.exclude(pk=recipient.pk), proof)
    if "death" in before and (before["death"] in DIED) != recipient.has_died:
        _follow_death(recipient, proof)


def withdraw_for_address(recipient: Recipient, *, proof: Proof, reason: str) -> None:
    """Record a withdrawal on a record that has no consent of its own to take away."""
    proof.require("recipient.withdraw_consent", on=recipient)
    _place(BlockCause.WITHDRAWAL, recipient, Lower(Value(recipient.address)))
    proof.record(recipient, reason=reason)
    _apply_blocks(recipients_at(recipient.address), proof)


def place_own_hold(recipient: Recipient, *, proof: Proof, reason: str) -> None:
    """Give a record that is held through a shared address a hold of its own."""
    proof.require("recipient.place_hold", on=recipient)
    _place_hold(recipient)
    proof.record(recipient, reason=reason)
    _apply_blocks(sharing_with(recipient), proof)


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


def confirm(recipient: Recipient, causes: Sequence[BlockCause], *, proof: Proof) -> None:
    """Lift the blocks of a bounce or a returned letter. The caller saves the recipient's flags."""
    proof.require("recipient.confirm_address", on=recipient)
    for cause in causes:
        blocks_on(recipient, cause).delete()
        recipient.blocks.filter(cause=cause, key=Lower(Value(recipient.postal_address))).delete()


def _place(cause: BlockCause, recipient: Recipient, key: Func) -> None:
    if not recipient.blocks.filter(cause=cause, key=key).exists():
        AddressBlock.objects.create(cause=cause, key=key, recipient=recipient)


def _place_hold(recipient: Recipient) -> None:
    """Block both addresses.

    The empty key of a missing address matches nothing, but shows that the hold is their own.
    """
    _place(BlockCause.HOLD, recipient, Lower(Value(recipient.address)))
    _place(
        BlockCause.HOLD,
        recipient,
        Coalesce(PostalKey(Value(recipient.postal_address)), Value("", TextField())),
    )


def _lift_hold(recipient: Recipient, proof: Proof) -> None:
    """Release the records that were held only because this one was."""
    own = recipient.blocks.filter(cause=BlockCause.HOLD)
    held = recipients_with_keys(list(own.values_list("key", flat=True))).exclude(pk=recipient.pk)
    own.delete()
    Recipient.lock(held.values("pk"))
    for other in held.filter(safety_hold=True).select_related("owner").order_by("pk"):
        if not has_own_hold(other) and not is_held_through_another(other):
            _set_flags(other, {"safety_hold": False}, proof)


def _follow_death(recipient: Recipient, proof: Proof) -> None:
    """Hold the notices of their namesakes, or release them if the death was taken back.

    A parent and a child can share a name and an address, so a supervisor decides who has died.
    """
    Recipient.lock([other.pk for other in namesakes(recipient)])
    others = namesakes(recipient)
    someone_died = any(each.has_died for each in (recipient, *others))
    for other in others:
        if recipient.has_died and not other.death:
            _set_flags(other, {"death": Death.UNCLEAR}, proof)
        elif not someone_died and other.death and _followed_a_death(other):
            _set_flags(other, {"death": ""}, proof)


def _followed_a_death(recipient: Recipient) -> bool:
    return any(entry.action == FOLLOW_ADDRESS for entry in death_changes(recipient)[-1:])


def _at_address_of(delivery: Delivery) -> QuerySet[Recipient]:
    is_letter = delivery.channel == ChannelName.LETTER
    same = (
        recipients_at(postal_address=delivery.address)
        if is_letter
        else recipients_at(delivery.address)
    )
    return Recipient.objects.filter(pk__in=[delivery.recipient_id, *(each.pk for each in same)])


def _apply_blocks(recipients: QuerySet[Recipient], proof: Proof) -> None:
    """Set each record's flags to match the blocks on its addresses.

    Only the records that must change are locked, and each is checked again under its lock.
    """
    if not (ids := list(flags_to_change(recipients))):
        return
    Recipient.lock(ids)
    locked = Recipient.objects.filter(pk__in=ids).select_related("owner").order_by("pk")
    changes = flags_to_change(locked)
    for recipient in locked.filter(pk__in=changes):
        _set_flags(recipient, changes[recipient.pk], proof)


def _set_flags(recipient: Recipient, flags: Mapping[str, Any], proof: Proof) -> None:
    follow_up = proof.transaction.prove(recipient, code=FOLLOW_ADDRESS)
    save(recipient, flags, proof=follow_up)
    recipient_changes.reroute(recipient, proof=follow_up)
