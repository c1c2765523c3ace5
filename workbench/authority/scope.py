"""Which offices and cases someone's grants cover. Models filter by it, so it imports none."""

from collections.abc import Collection, Iterable
from dataclasses import dataclass
from typing import NamedTuple

from django.db.models import Model, Q

from workbench.authority.roles import CASE_READERS, Level, Role


class Grant(NamedTuple):
    """One role at one office, as it was read for the current request."""

    role: Role
    office_id: int
    office_name: str
    level: Level
    offices: frozenset[int]  # The office and its children. A state grant covers more than these.

    def covers(self, office_id: int | None) -> bool:
        """Return whether it applies in this office or, given None, in the whole agency."""
        return self.level == Level.STATE or office_id in self.offices


@dataclass(frozen=True)
class Scope:
    """An actor's grants, and the filters that follow from them. `AccessContext` extends it."""

    grants: tuple[Grant, ...]  # Sorted by level, county first.
    granted_cases: frozenset[int]  # The restricted cases that they have been let into.

    @property
    def is_machine(self) -> bool:
        """Whether the actor is the system or the command line, which read everything."""
        raise NotImplementedError

    @property
    def person(self) -> Model:
        raise NotImplementedError

    def holds(self, *roles: Role) -> bool:
        """Return whether they hold one of the roles at any office."""
        return any(grant.role in roles for grant in self.grants)

    def covers(self, office_id: int | None, *roles: Role) -> bool:
        """Return whether they hold one of the roles over an office (None is the whole agency)."""
        return any(grant.role in roles and grant.covers(office_id) for grant in self.grants)

    def offices_of(self, grants: Iterable[Grant]) -> Collection[int]:
        """Return the ids of the offices that these grants name, and of those directly below."""
        return sorted({pk for grant in grants for pk in grant.offices})

    def covered_by(self, grants: Collection[Grant], office_field: str) -> Q:
        """Match the rows whose office one of these grants covers."""
        if any(grant.covers(None) for grant in grants):
            return Q()
        return Q((f"{office_field}__in", self.offices_of(grants)))

    def within(self, office_field: str, *roles: Role) -> Q:
        """Match the rows in whose office they hold one of these roles."""
        if self.is_machine:
            return Q()
        return self.covered_by([each for each in self.grants if each.role in roles], office_field)

    def sees_case(self, path: str = "") -> Q:
        """Match the rows whose case they may see. `path` leads to it, as in "agreement__case__"."""
        if self.is_machine or self.covers(None, Role.AUDITOR):
            return Q()
        return self.within(f"{path}office", *CASE_READERS) & self.let_into_case(path)

    def let_into_case(self, path: str = "") -> Q:
        """Match the rows whose case is unrestricted, or is one that they have been let into."""
        unrestricted = Q((f"{path}restricted", False))
        if not self.granted_cases:
            return unrestricted
        return unrestricted | Q((f"{path}pk__in", self.granted_cases))

    def sees(self, office_id: int, restricted_case: int | None) -> bool:
        """Return what `sees_case` would find for one case, without a query."""
        return self.covers(None, Role.AUDITOR) or (
            self.covers(office_id, *CASE_READERS)
            and (restricted_case is None or restricted_case in self.granted_cases)
        )
