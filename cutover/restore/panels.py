"""The list of what was taken away, as one reader sees it."""

from typing import NamedTuple, cast

from django.urls import reverse

from cutover.restore import withdrawals
from cutover.restore.models import Restore, Taken
from cutover.restore.withdrawals import OF_PEOPLE, REMEDIES, STAFF_READERS, Item
from deliveries.recipients.models import Recipient
from workbench.authority.access import AccessContext
from workbench.authority.actions import ACTIONS, FormAction
from workbench.authority.models import Subject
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


def taken_away(restore: Restore, access: AccessContext) -> TakenAway:
    listed = withdrawals.items(restore)
    seen = withdrawals.visible(listed, access)
    shown = {(item.kind, item.record.key) for item in seen}
    has_more = access.covers(None, *STAFF_READERS) and any(
        item.gives_access and (item.kind, item.record.key) not in shown for item in listed
    )
    return TakenAway([_line(item, access) for item in seen], has_more)


def _line(item: Item, access: AccessContext) -> Line:
    action = cast(FormAction[None], ACTIONS[REMEDIES[item.kind]])
    opens = item.kind not in OF_PEOPLE or sees_staff(access)
    subject: Subject | None = item.record
    if item.kind == Taken.MERGE:  # A merge is made from the record that is kept.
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
