"""Finds agreements that would pay for one child twice.

Two agreements are likely duplicates if both could be paid for the same days, their children have
the same name, and their caregivers have the same payee id, name or email address.
"""

from collections.abc import Iterable
from datetime import date
from operator import attrgetter
from typing import NamedTuple

from django.db.models import Exists, Max, OuterRef

from reviews.agreements.models import Agreement
from reviews.codes import NOT_ENDED, SUSPENSION_LAPSED, Status
from workbench.authority.access import AccessContext
from workbench.database.search import NameKey, name_keys
from workbench.tables.identifiers import email_key, identifier_key, is_placeholder

# Of the agreements for one child and caregiver, only so many are compared with a new one, or a
# file that repeats one pair throughout would take quadratic time. Those that end last are kept.
MOST_KEPT = 5
COLUMNS = (
    *("case__reference", "case__subject", "caregiver__name", "caregiver__payee_id"),
    *("caregiver__address", "start_date", "status", "status_since", "status_reason"),
)


class Candidate(NamedTuple):
    """What is compared of an agreement, in the order of `COLUMNS`."""

    reference: str
    child: str
    caregiver: str
    payee_id: str
    address: str
    start_date: date
    status: str = Status.PENDING
    status_since: date = date.min
    status_reason: str = ""

    @property
    def ends_on(self) -> date:
        """The first day that it can never be paid for. A lapsed one can still be reinstated."""
        if self.status in NOT_ENDED or self.status_reason == SUSPENSION_LAPSED:
            return date.max
        return date.min if self.status == Status.DECLINED else self.status_since


class Seen(NamedTuple):
    reference: str
    starts_on: date
    ends_on: date
    pk: int | None = None  # A row of the file that is being read has none.
    is_visible: bool = True  # To the person who is asking.
    is_restricted: bool = False


class DuplicateFinder:
    """Compares agreements with those on record when it was made, and with each other."""

    def __init__(self, access: AccessContext) -> None:
        self._visible = Agreement.visible_to(access).filter(pk=OuterRef("pk"))
        newest = Agreement.objects.aggregate(newest=Max("pk"))["newest"]
        self._on_record = Agreement.objects.filter(pk__lte=newest) if newest else None
        self._children_loaded: set[int] = set()
        self._keys: dict[str, int] = {}
        self._seen: dict[int, tuple[Seen, ...]] = {}

    def look_up(self, children: Iterable[str], caregivers: Iterable[str]) -> None:
        """Get ready for agreements with these names, in a fixed number of queries."""
        children = set(children)
        self._keys = name_keys(children | set(caregivers))
        if self._on_record is None:
            return
        wanted = {self._keys[name] for name in children} - self._children_loaded
        self._children_loaded |= wanted
        named = self._on_record.annotate(
            is_visible=Exists(self._visible),
            child_key=NameKey("case__subject"),
            caregiver_key=NameKey("caregiver__name"),
        ).filter(child_key__in=wanted)
        found = named.order_by("pk").values_list(
            "pk", "is_visible", "case__restricted", "child_key", "caregiver_key", *COLUMNS
        )
        for pk, is_visible, is_restricted, child, caregiver, *columns in found:
            each = Candidate(*columns)
            seen = Seen(
                each.reference, each.start_date, each.ends_on, pk, is_visible, is_restricted
            )
            self._keep(seen, _marks(each, child, caregiver))

    def add(self, new: Candidate) -> list[Seen]:
        """Return its likely duplicates, and remember it for the agreements that follow."""
        marks = _marks(new, self._keys[new.child], self._keys[new.caregiver])
        starts_on, ends_on = new.start_date, new.ends_on
        overlapping = {
            other.reference: other
            for mark in marks
            for other in self._seen.get(mark, ())
            if starts_on < other.ends_on and other.starts_on < ends_on
        }
        self._keep(Seen(new.reference, starts_on, ends_on), marks)
        return list(overlapping.values()) if starts_on < ends_on else []

    def _keep(self, seen: Seen, marks: list[int]) -> None:
        if seen.ends_on <= seen.starts_on:
            return  # It can be paid for no day.
        alone = (seen,)  # Most marks have one agreement, and sharing this tuple saves memory.
        for mark in marks:
            if not (kept := self._seen.get(mark)):
                self._seen[mark] = alone
            elif len(kept) < MOST_KEPT or seen.ends_on > kept[-1].ends_on:
                latest_first = sorted(kept + alone, key=attrgetter("ends_on"), reverse=True)
                self._seen[mark] = tuple(latest_first[:MOST_KEPT])


def duplicates_of(new: Candidate, access: AccessContext) -> list[Seen]:
    """Return its likely duplicates on record, those that the person may not see included."""
    finder = DuplicateFinder(access)
    finder.look_up([new.child], [new.caregiver])
    return [other for other in finder.add(new) if other.reference != new.reference]


def duplicates_on_record(agreement: Agreement, access: AccessContext) -> list[Seen]:
    """Return the other agreements that are likely duplicates of this one."""
    stored = Agreement.objects.values_list(*COLUMNS).get(pk=agreement.pk)
    return duplicates_of(Candidate(*stored), access)


def _marks(each: Candidate, child_key: int, caregiver_key: int) -> list[int]:
    """Return one number for each way to tell its caregiver. Likely duplicates share one."""
    signs: list[int | str] = []
    if not is_placeholder(each.payee_id):
        signs.append(identifier_key(each.payee_id))
    if each.address:
        signs.append(email_key(each.address))
    # A blank name counts only where nothing else tells one caregiver from another.
    if each.caregiver or not signs:
        signs.append(caregiver_key)
    return [hash((child_key, sign)) for sign in signs]
