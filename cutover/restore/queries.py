"""The list of what was taken away, as one reader sees it."""

from collections import Counter
from collections.abc import Iterator
from typing import NamedTuple, cast

from django.urls import reverse

from cutover.restore import lost_changes
from cutover.restore.lost_changes import OF_PEOPLE, REMEDIES, STAFF_READERS, Item
from cutover.restore.models import ConfirmationKind, Restore, WithdrawalKind
from deliveries.clients.models import Client
from deliveries.recipients.models import Recipient
from workbench.authority.access import AccessContext
from workbench.authority.actions import ACTIONS, FormAction
from workbench.authority.models import Gate, Person, Subject
from workbench.authority.rules import grants_for
from workbench.lazy import StrOrPromise
from workbench.people.queries import sees_staff


class Line(NamedTuple):
    item: Item
    url: str
    action_label: StrOrPromise
    action_url: str  # Blank unless they have a role that takes the action.
    must_wait: bool  # The pause does not allow the action.


class TakenAway(NamedTuple):
    lines: list[Line]
    has_more: bool  # Only those who confirm access are told, and not how much or where.


def needs_confirmation(kind: ConfirmationKind) -> bool:
    """Return whether there is anything of this kind to confirm.

    Payments always are, since agreements may have been imported and paid after an empty backup.
    """
    return kind != ConfirmationKind.SERVED or Client.objects.exists()


def taken_away(restore: Restore, access: AccessContext) -> TakenAway:
    listed = lost_changes.items(restore)
    seen = lost_changes.visible(listed, access)
    shown = {(item.kind, item.record.key) for item in seen}
    has_more = access.covers(None, *STAFF_READERS) and any(
        item.gives_access and (item.kind, item.record.key) not in shown for item in listed
    )
    return TakenAway([_line(item, access) for item in seen], has_more)


def _line(item: Item, access: AccessContext) -> Line:
    action = cast(FormAction[None], ACTIONS[REMEDIES[item.kind]])
    opens = item.kind not in OF_PEOPLE or sees_staff(access)
    subject: Subject | None = item.record
    if item.kind == WithdrawalKind.MERGE:  # A merge is made from the record that is kept.
        kept = Recipient.visible_to(access).filter(pk=item.withdrawal.facts["merged_into"])
        subject = kept.first()
    may_act = opens and grants_for(access, action.code) and subject != access.person
    return Line(
        item,
        item.record.get_absolute_url() if opens else "",
        action.label,
        reverse("do", args=[action.code, subject.pk]) if subject and may_act else "",
        access.gate.paused and not action.allowed_during_pause,
    )


def describe_access(restore: Restore) -> Iterator[str]:
    """Says who can sign in, and what is still to be taken away. It names no case."""
    allowed = Person.objects.filter(pk__in=Gate.objects.get().allowed_people or ())
    names = list(allowed.order_by("username").values_list("username", flat=True))
    yield f"Until access is confirmed, these can sign in: {', '.join(names) or 'nobody'}."
    items = [item for item in lost_changes.items(restore) if not item.is_done]
    if counts := Counter(str(item.kind.label).lower() for item in items):
        listed = "; ".join(f"{label}: {count}" for label, count in counts.items())
        yield f"Taken away since the backup, and still to do again: {listed}."
    elif not restore.replaced_read_to:
        yield "No later database could be read, so what was taken away since is not known."
    for item in items:
        name = item.withdrawal.name
        if item.kind == WithdrawalKind.ACCOUNT and name in names:
            yield f"Take care: the account {name} was disabled after the backup."
        elif item.kind == WithdrawalKind.PASSWORD and name in names:
            yield f"The old password of {name} no longer works. Run `workbench invite {name}`."
    for supervisors in sorted({tuple(each) for each in lost_changes.keepers(items).values()}):
        yield f"To restrict a case again, allow one of: {', '.join(supervisors)}."
