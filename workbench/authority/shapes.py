"""Compiled statements that depend on who is reading, shared by all readers of one shape.

A reader's shape is the roles that they hold and at which levels. The function that builds a
statement is given a `Shape` in place of their `AccessContext`. It holds placeholders where that
holds ids and the time, so nothing of one person's can end up in SQL that another will run.
"""

from collections.abc import Callable, Hashable, Iterable
from dataclasses import dataclass
from datetime import date
from typing import Any, NamedTuple, Self, TypeVar

from django.db.models import DateTimeField, Model, QuerySet

from workbench.authority.roles import RANK, Level, Role
from workbench.authority.scope import Scope
from workbench.database import compiled
from workbench.database.compiled import Ids, Parameter, Statement

M = TypeVar("M", bound=Model)


class _Person(Parameter):
    @property
    def pk(self) -> Self:
        return self


PERSON, NOW, CASES = _Person("person"), Parameter("now", DateTimeField), Ids("cases")


class _RoleAtLevel(NamedTuple):
    """Stands for all of a reader's grants of one role at offices of one level."""

    role: Role
    level: Level

    def covers(self, office_id: int | None) -> bool:
        if office_id is not None:
            raise TypeError("A shared statement cannot depend on which offices its reader covers.")
        return self.level == Level.STATE


@dataclass(frozen=True)
class Shape(Scope):
    """What an `AccessContext` has in common with others. Its placeholders work only in filters."""

    grants: Any
    granted_cases: Any
    reads_everything: bool
    policy: Hashable
    today: date

    now = NOW

    @classmethod
    def of(cls, access: Any) -> Self:
        held = {_RoleAtLevel(grant.role, grant.level) for grant in access.grants}
        return cls(
            grants=tuple(sorted(held, key=lambda each: (RANK[each.level], each.role))),
            granted_cases=CASES if access.granted_cases else frozenset(),
            reads_everything=access.is_machine,
            policy=access.policy,
            today=access.today,
        )

    @property
    def is_machine(self) -> bool:
        return self.reads_everything

    @property
    def person(self) -> Any:
        return PERSON

    def offices_of(self, grants: Iterable[Any]) -> Any:
        names = [_offices_name(grant) for grant in grants]
        return Ids(*names) if names else []


def statement(
    build: Callable[..., QuerySet[M, Any]], *, plan_by_ids: bool = False
) -> Callable[..., Statement[M]]:
    """Decorate as `compiled.statement` does, where the first argument is an `AccessContext`."""
    for_shape = compiled.statement(build, plan_by_ids=plan_by_ids)
    return lambda access, *key: for_shape(Shape.of(access), *key).bind(_values_of(access))


def _values_of(access: Any) -> dict[str, Any]:
    """Return what each of a shape's placeholders stands for, for this reader."""
    person = access.actor.person
    values = {"person": person and person.pk, "now": access.now, "cases": access.granted_cases}
    for grant in access.grants:
        values.setdefault(_offices_name(grant), []).extend(grant.offices)
    return values


def _offices_name(grant: Any) -> str:
    return f"offices as {grant.role} at {grant.level}"
