"""The writes that place and lift blocks on addresses, and bring every record there into line."""

from collections.abc import Mapping, Sequence
from typing import Any

from django.db.models import Func, QuerySet, TextField, Value
from django.db.models.functions import Coalesce, Lower

from deliveries.codes import ChannelName
from deliveries.contacts.saving import save
from deliveries.ledger import recipient_changes
from deliveries.ledger.models import Delivery
from deliveries.recipients import shared_addresses
from deliveries.recipients.models import DIED, AddressBlock, BlockCause, Death, PostalKey, Recipient
from deliveries.recipients.queries import death_changes
from workbench.authority.proofs import Proof

FOLLOWING = "recipient.follow_address"


def inherit(new: Sequence[Recipient], *, proof: Proof) -> None:
    """Apply the blocks that are already on their addresses to records that were just added."""
    if not new or not AddressBlock.objects.exists():
        return
    by_id = {recipient.pk: recipient for recipient in new}
    added = Recipient.objects.filter(pk__range=(min(by_id), max(by_id)))
    for pk, flags in shared_addresses.flags_to_change(added).items():
        if pk in by_id:
            save(by_id[pk], flags, proof=proof, event=FOLLOWING)


def follow_change(recipient: Recipient, before: Mapping[str, Any], *, proof: Proof) -> None:
    """Place or lift the blocks that a saved change calls for. `before` has the old values."""
    old_address = before.get("address", recipient.address)
    has_moved = old_address.lower() != recipient.address.lower()
    affected = shared_addresses.sharing_with(recipient)
    if before.get("consent") is True and old_address:
        _place(BlockCause.WITHDRAWAL, recipient, Lower(Value(old_address)))
        affected = shared_addresses.recipients_at(old_address, recipient.postal_address) | affected
    elif before.get("consent") is False and not has_moved:
        shared_addresses.blocks_on(recipient, BlockCause.WITHDRAWAL).delete()
    if before.get("safety_hold") is True:
        _lift_hold(recipient, proof)
    elif "safety_hold" in before or (
        recipient.safety_hold and shared_addresses.has_own_hold(recipient)
    ):
        _place_hold(recipient)
    if flags := shared_addresses.flags_to_change(Recipient.objects.filter(pk=recipient.pk)):
        save(recipient, flags[recipient.pk], proof=proof, event=FOLLOWING)
    _align(affected.exclude(pk=recipient.pk), proof)
    if "death" in before and (before["death"] in DIED) != recipient.has_died:
        _follow_death(recipient, proof)


def withdraw_for_twins(recipient: Recipient, *, proof: Proof, reason: str) -> None:
    """Record a withdrawal on a record that has no consent of its own to take away."""
    proof.require("recipient.withdraw_consent", on=recipient)
    _place(BlockCause.WITHDRAWAL, recipient, Lower(Value(recipient.address)))
    proof.record(recipient, reason=reason)
    _align(shared_addresses.recipients_at(recipient.address), proof)


def keep_hold(recipient: Recipient, *, proof: Proof, reason: str) -> None:
    """Give a record that is held through a twin a hold of its own."""
    proof.require("recipient.place_hold", on=recipient)
    _place_hold(recipient)
    proof.record(recipient, reason=reason)
    _align(shared_addresses.sharing_with(recipient), proof)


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
    _align(_reached_like(delivery), proof)


def retract_failure(delivery: Delivery, *, proof: Proof) -> None:
    """Lift the block that an earlier finding placed, now that the notice is known to have come."""
    proof.require("delivery.find", on=delivery)
    if AddressBlock.objects.filter(delivery=delivery).delete()[0]:
        _align(_reached_like(delivery), proof)


def confirm(recipient: Recipient, causes: Sequence[BlockCause], *, proof: Proof) -> None:
    """Lift the blocks of a bounce or a returned letter. The caller saves the recipient's flags."""
    proof.require("recipient.confirm_address", on=recipient)
    for cause in causes:
        shared_addresses.blocks_on(recipient, cause).delete()
        recipient.blocks.filter(cause=cause, key=Lower(Value(recipient.postal_address))).delete()


def _place(cause: BlockCause, recipient: Recipient, key: Func) -> None:
    if not recipient.blocks.filter(cause=cause, key=key).exists():
        AddressBlock.objects.create(cause=cause, key=key, recipient=recipient)


def _place_hold(recipient: Recipient) -> None:
    """The empty key of a missing address matches nothing, but shows that the hold is their own."""
    _place(BlockCause.HOLD, recipient, Lower(Value(recipient.address)))
    _place(
        BlockCause.HOLD,
        recipient,
        Coalesce(PostalKey(Value(recipient.postal_address)), Value("", TextField())),
    )


def _lift_hold(recipient: Recipient, proof: Proof) -> None:
    """Release the twins that were held only because this record was."""
    own = recipient.blocks.filter(cause=BlockCause.HOLD)
    held = shared_addresses.recipients_with_keys(list(own.values_list("key", flat=True))).exclude(
        pk=recipient.pk
    )
    own.delete()
    Recipient.lock(held.values("pk"))
    for twin in held.filter(safety_hold=True).select_related("owner").order_by("pk"):
        if not shared_addresses.has_own_hold(twin) and not shared_addresses.is_held_through_another(
            twin
        ):
            _follow(twin, {"safety_hold": False}, proof)


def _follow_death(recipient: Recipient, proof: Proof) -> None:
    """Hold the notices of twins with their name, or release them if the death was taken back.

    A parent and a child can share a name and an address, so a supervisor decides who has died.
    """
    Recipient.lock([twin.pk for twin in shared_addresses.namesakes(recipient)])
    namesakes = shared_addresses.namesakes(recipient)
    someone_died = any(each.has_died for each in (recipient, *namesakes))
    for twin in namesakes:
        if recipient.has_died and not twin.death:
            _follow(twin, {"death": Death.UNCLEAR}, proof)
        elif not someone_died and twin.death and _followed_a_death(twin):
            _follow(twin, {"death": ""}, proof)


def _followed_a_death(recipient: Recipient) -> bool:
    return any(entry.action == FOLLOWING for entry in death_changes(recipient)[-1:])


def _reached_like(delivery: Delivery) -> QuerySet[Recipient]:
    is_letter = delivery.channel == ChannelName.LETTER
    same = (
        shared_addresses.recipients_at(postal_address=delivery.address)
        if is_letter
        else shared_addresses.recipients_at(delivery.address)
    )
    return Recipient.objects.filter(pk__in=[delivery.recipient_id, *(each.pk for each in same)])


def _align(recipients: QuerySet[Recipient], proof: Proof) -> None:
    """Only records that must change are locked, and each is judged again under its lock."""
    if not (ids := list(shared_addresses.flags_to_change(recipients))):
        return
    Recipient.lock(ids)
    locked = Recipient.objects.filter(pk__in=ids).select_related("owner").order_by("pk")
    overdue = shared_addresses.flags_to_change(locked)
    for recipient in locked.filter(pk__in=overdue):
        _follow(recipient, overdue[recipient.pk], proof)


def _follow(recipient: Recipient, flags: Mapping[str, Any], proof: Proof) -> None:
    further = proof.transaction.prove(recipient, code=FOLLOWING)
    save(recipient, flags, proof=further)
    recipient_changes.reroute(recipient, proof=further)
