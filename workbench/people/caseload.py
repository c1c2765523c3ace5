"""Whose cases need a new owner. An administrator is given counts, and never a case."""

from collections.abc import Sequence

from django.db.models import Count, Exists, OuterRef, Q, QuerySet

from workbench.authority.access import AccessContext
from workbench.authority.models import Case, OfficeGrant
from workbench.authority.roles import CASE_OWNERS, Role

# Over `Case`: those that are still worked on. The apps above say what that means.
STILL_OPEN: list[Q] = []
# A page counts an office's cases only so far, since the cost grows with the count.
MOST_COUNTED = 999


def unassigned(path: str = "") -> Q:
    """Rows whose case's owner is disabled, or has no role left in its office.

    `path` leads to the case, as in "agreement__case__".
    """
    grants = OfficeGrant.objects.over(OuterRef(f"{path}office"), *CASE_OWNERS)
    usable = grants.filter(user=OuterRef(f"{path}owner"))
    # The first test only saves making the second for every case.
    may_be = Q((f"{path}owner__has_lost_reach", True)) | Q((f"{path}owner__is_active", False))
    return may_be & ~Q(Exists(usable))


def is_unassigned(case: Case) -> bool:
    if not case.owner.has_lost_reach:
        return not case.owner.is_active
    return Case.objects.filter(unassigned(), pk=case.pk).exists()


def unrestricted(case: str) -> Q:
    """For a total of the whole agency, whose reader sees no case. `case` leads to a row's."""
    return ~Q((f"{case}__in", Case.objects.filter(restricted=True)))


def open_cases(*which: Q) -> QuerySet[Case]:
    return Case.objects.filter(*STILL_OPEN, *which)


def countable(access: AccessContext, *which: Q) -> QuerySet[Case]:
    """The open cases that they may know the number of. In a small office, a count is a name."""
    known = access.sees_case()
    if known and access.covers(None, Role.ADMINISTRATOR):  # An empty test passes every case.
        known |= Q(restricted=False)
    return open_cases(known, *which)


def count_at(access: AccessContext, offices: Sequence[int]) -> int:
    """Their open cases, or one more than `MOST_COUNTED`."""
    return countable(access, Q(office__in=offices))[: MOST_COUNTED + 1].count()


def by_office(access: AccessContext, *which: Q) -> list[tuple[str, int]]:
    """Each office's name, and how many of these open cases it has."""
    counted = countable(access, *which).values("office").annotate(cases=Count("pk"))
    return list(counted.order_by("office__label").values_list("office__label", "cases"))
