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

# A new agreement is compared with at most this many for the same child and caregiver: those that
# end last. Otherwise a file that repeats one pair throughout would take quadratic time.
MAX_COMPARED = 5
COLUMNS = (
    *("case__reference", "case__subject", "caregiver__name", "caregiver__payee_id"),
    *("caregiver__address", "start_date", "status", "status_since", "status_reason"),
)


class Candidate(NamedTuple):
    """The values by which an agreement is compared, in the order of `COLUMNS`."""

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
        """Return the day from which it can never be paid. A lapsed one can still be reinstated."""
        if self.status in NOT_ENDED or self.status_reason == SUSPENSION_LAPSED:
            return date.max
        return date.min if self.status == Status.DECLINED else self.status_since


class Duplicate(NamedTuple):
    """An agreement that a candidate may duplicate."""

    reference: str
    starts_on: date
    ends_on: date
    pk: int | None = None  # None for a row of the file that is being imported.
    is_visible: bool = True  # Whether the person who is asking may see it.
    is_restricted: bool = False


class DuplicateFinder:
    """Compares candidates with each other, and with what was on record when it was created."""

    def __init__(self, access: AccessContext) -> None:
        self._visible = Agreement.visible_to(access).filter(pk=OuterRef("pk"))
        newest = Agreement.objects.aggregate(newest=Max("pk"))["newest"]
        self._on_record = Agreement.objects.filter(pk__lte=newest) if newest else None
        self._children_loaded: set[int] = set()
        self._name_keys: dict[str, int] = {}
        self._by_match_key: dict[int, tuple[Duplicate, ...]] = {}

    def look_up(self, children: Iterable[str], caregivers: Iterable[str]) -> None:
        """Load what `add` needs for candidates with these names, in a fixed number of queries."""
        children = set(children)
        self._name_keys = name_keys(children | set(caregivers))
        if self._on_record is None:
            return
        wanted = {self._name_keys[name] for name in children} - self._children_loaded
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
            duplicate = Duplicate(
                each.reference, each.start_date, each.ends_on, pk, is_visible, is_restricted
            )
            self._remember(duplicate, _match_keys(each, child, caregiver))

    def add(self, new: Candidate) -> list[Duplicate]:
        """Return the candidate's likely duplicates, and remember it for later candidates."""
        match_keys = _match_keys(new, self._name_keys[new.child], self._name_keys[new.caregiver])
        starts_on, ends_on = new.start_date, new.ends_on
        overlapping = {
            other.reference: other
            for key in match_keys
            for other in self._by_match_key.get(key, ())
            if starts_on < other.ends_on and other.starts_on < ends_on
        }
        self._remember(Duplicate(new.reference, starts_on, ends_on), match_keys)
        return list(overlapping.values()) if starts_on < ends_on else []

    def _remember(self, duplicate: Duplicate, match_keys: list[int]) -> None:
        if duplicate.ends_on <= duplicate.starts_on:
            return  # It can be paid for no day.
        alone = (duplicate,)  # Most keys have one agreement, so sharing this saves memory.
        for key in match_keys:
            if not (kept := self._by_match_key.get(key)):
                self._by_match_key[key] = alone
            elif len(kept) < MAX_COMPARED or duplicate.ends_on > kept[-1].ends_on:
                latest_first = sorted(kept + alone, key=attrgetter("ends_on"), reverse=True)
                self._by_match_key[key] = tuple(latest_first[:MAX_COMPARED])


def duplicates_of(new: Candidate, access: AccessContext) -> list[Duplicate]:
    """Return the candidate's likely duplicates on record, even those that the person cannot see."""
    finder = DuplicateFinder(access)
    finder.look_up([new.child], [new.caregiver])
    return [other for other in finder.add(new) if other.reference != new.reference]


def duplicates_on_record(agreement: Agreement, access: AccessContext) -> list[Duplicate]:
    """Return the other agreements that are likely duplicates of this one."""
    stored = Agreement.objects.values_list(*COLUMNS).get(pk=agreement.pk)
    return duplicates_of(Candidate(*stored), access)


def _match_keys(each: Candidate, child_key: int, caregiver_key: int) -> list[int]:
    """Return a hash of the child with each of the caregiver's identifiers. Duplicates share one."""
    identifiers: list[int | str] = []
    if not is_placeholder(each.payee_id):
        identifiers.append(identifier_key(each.payee_id))
    if each.address:
        identifiers.append(email_key(each.address))
    # A blank name counts only where nothing else tells one caregiver from another.
    if each.caregiver or not identifiers:
        identifiers.append(caregiver_key)
    return [hash((child_key, identifier)) for identifier in identifiers]
