"""Reading recipients, and the blocks on their addresses.

A block applies to every record that shares the address. Each record carries the effect in its own
flags, so that finding its route needs no query.
"""

import re
from collections.abc import Collection
from typing import Any

from django.db.models import Exists, OuterRef, Q, QuerySet, Value
from django.db.models.functions import Lower
from django.utils.translation import gettext_lazy as _

from deliveries.codes import ChannelName, DeliveryState, Obstacle
from deliveries.recipients.models import (
    ADDRESS_KEY,
    POSTAL_KEY,
    AddressBlock,
    BlockCause,
    PostalKey,
    Recipient,
)
from workbench.authority.access import AccessContext
from workbench.authority.models import OfficeGrant
from workbench.authority.roles import CASE_OWNERS
from workbench.database import compiled
from workbench.journal.models import Entry
from workbench.lazy import StrOrPromise

REAL_ADDRESS = _("A real recipient has the same address.")
INITIAL = re.compile("[a-z]")


def possible_owners(access: AccessContext, recipient: Recipient) -> dict[int, dict[str, Any]]:
    """Return, by id, who could work on one of the recipient's visible cases, and its office."""
    found: dict[int, dict[str, Any]] = {}
    cases = recipient.cases_for(access).select_related("office")
    # The present office comes first, so that it changes only if it must.
    for case in sorted(cases, key=lambda case: case.office_id != recipient.office_id):
        people = OfficeGrant.objects.over(case.office, *CASE_OWNERS).holders()
        if case.restricted:
            people = people.filter(pk__in=case.grants.values("user"))
        for person in people:
            found.setdefault(person.pk, {"owner": person, "office": case.office})
    return dict(sorted(found.items(), key=lambda each: each[1]["owner"].name))


def why_real(recipient: Recipient) -> StrOrPromise:
    """Return what shows that this is a real family and not a test recipient, or a blank."""
    if shares_with_real(recipient):
        return REAL_ADDRESS
    written_to = recipient.deliveries.exclude(
        state__in=[DeliveryState.PREPARED, DeliveryState.CANCELLED]
    )
    if unmarked := _history(recipient).filter(action="recipient.unmark_test").last():
        written_to = written_to.filter(prepared_at__gte=unmarked.at)
    if written_to.exists():
        return _("Notices have been sent to them as a real recipient.")
    if recipient.ties.filter(case__agreement__payments__state="disbursed").exists():
        return _("Payments have been made under their agreement.")
    return ""


def death_changes(recipient: Recipient) -> list[Entry]:
    """Return the journal entries that recorded their death or took it back, oldest first."""
    return [entry for entry in _history(recipient) if "death" in entry.facts.get("after", ())]


def _history(recipient: Recipient) -> QuerySet[Entry]:
    return Entry.objects.filter(subject_type="recipient", subject_id=recipient.pk).order_by("pk")


def recipients_at(address: str = "", postal_address: str = "") -> QuerySet[Recipient]:
    """Return the records, in every office, that have either of these addresses."""
    same = Q(pk__in=[])
    if address:
        same |= Q(address_key=Lower(Value(address)))
    if postal_address:
        same |= Q(postal_key=PostalKey(Value(postal_address)))
    return _with_keys(Recipient.objects.filter(merged_into=None)).filter(same)


def held_through(recipient: Recipient) -> QuerySet[Recipient]:
    """Return the other records that the recipient's own safety hold applies to."""
    own = recipient.blocks.filter(cause=BlockCause.HOLD).exclude(key="")
    keys = list(own.values_list("key", flat=True))
    others = _with_keys(Recipient.objects.filter(merged_into=None)).exclude(pk=recipient.pk)
    return others.filter(Q(address_key__in=keys) | Q(postal_key__in=keys))


def sharing_with(recipient: Recipient) -> QuerySet[Recipient]:
    """Return the other records that share the recipient's electronic or postal address."""
    return recipients_at(recipient.address, recipient.postal_address).exclude(pk=recipient.pk)


def visible_sharing_with(recipient: Recipient, access: AccessContext) -> QuerySet[Recipient]:
    """Return the records that share an address with this one, and that the reader may see."""
    return (sharing_with(recipient) & Recipient.visible_to(access)).order_by("pk")


def shares_with_real(recipient: Recipient) -> bool:
    """Return whether a record that is not a test recipient has one of this one's addresses."""
    return sharing_with(recipient).filter(is_test=False).exists()


def namesakes(recipient: Recipient) -> list[Recipient]:
    """Return the records that share an address and a name, in any order, with this one."""
    words = _words_of(recipient.name)
    others = sharing_with(recipient).select_related("owner").order_by("pk")
    return [other for other in others if words and _words_of(other.name) == words]


def lock_with_others(recipients: QuerySet[Recipient]) -> None:
    """Lock these records and all that share an address with them.

    One statement takes every lock, so that two changes cannot deadlock.
    """
    ids = [each.pk for recipient in recipients for each in (recipient, *sharing_with(recipient))]
    Recipient.lock(ids)


def blocks_on(recipient: Recipient, cause: BlockCause) -> QuerySet[AddressBlock]:
    """Return the blocks of one cause on the recipient's present addresses, whoever placed them."""
    keys = [Lower(Value(recipient.address)), PostalKey(Value(recipient.postal_address))]
    return AddressBlock.objects.filter(cause=cause, key__in=keys).exclude(key="")


def has_own_hold(recipient: Recipient) -> bool:
    return recipient.blocks.filter(cause=BlockCause.HOLD).exists()


def is_held_through_another(recipient: Recipient) -> bool:
    return blocks_on(recipient, BlockCause.HOLD).exclude(recipient=recipient).exists()


def flags_to_change(recipients: QuerySet[Recipient]) -> dict[int, dict[str, bool]]:
    """Return, by id, the flags that must change for each record to obey the blocks on it."""
    flags = ("safety_hold", "consent", "bounced", "returned")
    changes = {}
    for row in _with_blocks(recipients).values("pk", *flags, *BlockCause.values):
        due = {
            "safety_hold": row["safety_hold"] or row[BlockCause.HOLD],
            "consent": row["consent"] and not row[BlockCause.WITHDRAWAL],
            "bounced": row[BlockCause.BOUNCE],
            "returned": row[BlockCause.RETURN],
        }
        if changed := {flag: value for flag, value in due.items() if row[flag] != value}:
            changes[row["pk"]] = changed
    return changes


def block_obstacles(recipients: Collection[Recipient]) -> dict[int, str]:
    """Return, by id, why a recipient must not be written to although their own route is open.

    A record that is added while a block is being placed can miss that block, and a real family
    can be given the address of a test recipient.
    """
    if not recipients:
        return {}
    by_id = {recipient.pk: recipient for recipient in recipients}
    found: dict[int, str] = {}
    for pk, is_held, is_withdrawn in _holds_and_withdrawals().values(ids=list(by_id)):
        if is_held:
            found[pk] = Obstacle.SAFETY_HOLD
        elif is_withdrawn and by_id[pk].route.channel != ChannelName.LETTER:
            found[pk] = Obstacle.CONSENT
    for pk, recipient in by_id.items():
        if recipient.is_test and shares_with_real(recipient):
            found.setdefault(pk, Obstacle.REAL_ADDRESS)
    return found


@compiled.statement  # Every claim runs it, and it is slow to build.
def _holds_and_withdrawals() -> QuerySet[Recipient, Any]:
    causes = (BlockCause.HOLD.value, BlockCause.WITHDRAWAL.value)
    recipients = Recipient.objects.filter(pk__in=compiled.Ids("ids"))
    return _with_blocks(recipients).values_list("pk", *causes)


def _words_of(name: str) -> set[str]:
    """Return a name's words without initials, which one record may have and another lack."""
    return {word for word in re.findall(r"\w+", name.casefold()) if not INITIAL.fullmatch(word)}


def _with_keys(recipients: QuerySet[Recipient]) -> QuerySet[Any]:
    return recipients.alias(address_key=ADDRESS_KEY, postal_key=POSTAL_KEY)


def _with_blocks(recipients: QuerySet[Recipient]) -> QuerySet[Any]:
    """Annotate each record, under the name of each cause, with whether such a block applies."""
    electronic, postal = Q(key=OuterRef("address_key")), Q(key=OuterRef("postal_key"))
    # A letter can come back from an address that is too vague to link any two records.
    vague = Q(key=Lower(OuterRef("postal_address")), recipient=OuterRef("pk"))
    applies: dict[str, Q] = {
        BlockCause.WITHDRAWAL: electronic,
        BlockCause.HOLD: electronic | postal,
        BlockCause.BOUNCE: electronic,
        BlockCause.RETURN: postal | vague,
    }
    blocks = AddressBlock.objects.exclude(key="")
    annotated: QuerySet[Any] = _with_keys(recipients).annotate(
        **{cause: Exists(blocks.filter(applies[cause], cause=cause)) for cause in BlockCause.values}
    )
    return annotated
