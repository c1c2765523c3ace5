"""The list of what was taken away, as one reader sees it."""

from typing import NamedTuple, cast

from django.urls import reverse

from cutover.restore import withdrawals
from cutover.restore.models import Restore
from cutover.restore.withdrawals import OF_PEOPLE, REMEDIES, STAFF_READERS, Item
from workbench.authority.actions import ACTIONS, FormAction
from workbench.authority.rules import grants_for
from workbench.authority.standing import Standing
from workbench.locale.lazy import StrOrPromise
from workbench.people.queries import sees_staff


class Line(NamedTuple):
    item: Item
    url: str
    action_label: StrOrPromise
    action_url: str  # Blank unless they have a role that takes the action.


class TakenAway(NamedTuple):
    lines: list[Line]
    has_more: bool  # Only those who confirm access are told, and not how much or where.


def taken_away(restore: Restore, standing: Standing) -> TakenAway:
    listed = withdrawals.items(restore)
    seen = withdrawals.visible(listed, standing)
    shown = {(item.kind, item.record.key) for item in seen}
    has_more = standing.covers(None, *STAFF_READERS) and any(
        item.is_back and (item.kind, item.record.key) not in shown for item in listed
    )
    return TakenAway([_line(item, standing) for item in seen], has_more)


def _line(item: Item, standing: Standing) -> Line:
    action = cast(FormAction[None], ACTIONS[REMEDIES[item.kind]])
    opens = item.kind not in OF_PEOPLE or sees_staff(standing)
    may_act = opens and grants_for(standing, action.code) and item.record != standing.person
    return Line(
        item,
        item.record.get_absolute_url() if opens else "",
        action.label,
        reverse("do", args=[action.code, item.record.pk]) if may_act else "",
    )
