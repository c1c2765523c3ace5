"""Counts of open cases, and which need a new owner. Administrators see only the counts."""

from collections.abc import Sequence

from django.db.models import Count, Exists, OuterRef, Q, QuerySet

from workbench.authority.access import AccessContext
from workbench.authority.models import Case, OfficeGrant
from workbench.authority.roles import CASE_OWNERS, Role

# Filters that match the cases still being worked on. The reviews app adds its own at start-up.
STILL_OPEN: list[Q] = []
# A page stops counting here, because the cost grows with the count.
MAX_COUNTED = 999


def unassigned(path: str = "") -> Q:
    """Match the rows whose case's owner is disabled, or cannot own cases in its office.

    `path` leads to the case, as in "agreement__case__".
    """
    grants = OfficeGrant.objects.over(OuterRef(f"{path}office"), *CASE_OWNERS)
    owners_grants = grants.filter(user=OuterRef(f"{path}owner"))
    # These cheap tests on the owner save running the subquery for every case.
    has_lost_role = Q((f"{path}owner__has_lost_reach", True))
    is_disabled = Q((f"{path}owner__is_active", False))
    return (has_lost_role | is_disabled) & ~Q(Exists(owners_grants))


def is_unassigned(case: Case) -> bool:
    if not case.owner.has_lost_reach:
        return not case.owner.is_active
    return Case.objects.filter(unassigned(), pk=case.pk).exists()


def unrestricted(case: str) -> Q:
    """Match the rows whose `case` field is not a restricted case, for agency-wide totals."""
    return ~Q((f"{case}__in", Case.objects.filter(restricted=True)))


def open_cases(*conditions: Q) -> QuerySet[Case]:
    return Case.objects.filter(*STILL_OPEN, *conditions)


def countable(access: AccessContext, *conditions: Q) -> QuerySet[Case]:
    """Return the open cases that this person may count.

    An administrator may not count restricted ones, since a small count can identify a family.
    """
    known = access.sees_case()
    if known and access.covers(None, Role.ADMINISTRATOR):  # An empty Q matches every case.
        known |= Q(restricted=False)
    return open_cases(known, *conditions)


def count_at(access: AccessContext, offices: Sequence[int]) -> int:
    """Return the number of open cases in these offices, stopping just past `MAX_COUNTED`."""
    return countable(access, Q(office__in=offices))[: MAX_COUNTED + 1].count()


def by_office(access: AccessContext, *conditions: Q) -> list[tuple[str, int]]:
    """Return each office's name with its number of matching open cases."""
    counted = countable(access, *conditions).values("office").annotate(cases=Count("pk"))
    return list(counted.order_by("office__label").values_list("office__label", "cases"))
