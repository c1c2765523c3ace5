"""Reads what a request or transaction needs to know about its actor, in one statement."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date, datetime
from functools import cached_property
from typing import Any, Self

from django.db import DEFAULT_DB_ALIAS
from django.utils import timezone

from workbench.authority import clock, policy
from workbench.authority.actors import Actor, ActorKind
from workbench.authority.models import Gate, Person
from workbench.authority.roles import RANK, Level, Role
from workbench.authority.scope import Grant, Scope
from workbench.database import prepared

GATE = [field.attname for field in Gate._meta.concrete_fields]
# Every page and every action reads this, so it is one hand-written statement.
ACCESS_SQL = f"""
    SELECT {", ".join(f"gate.{column}" for column in GATE)}, policy.digest,
        ARRAY(
            SELECT json_build_array(
                role.codename, office.id, office.label, office.level,
                ARRAY(SELECT id FROM authority_office WHERE parent_id = office.id))
            FROM authority_officegrant AS held
            JOIN authority_person AS person ON person.id = held.user_id AND person.is_active
            JOIN authority_office AS office ON office.id = held.content_object_id
            JOIN auth_permission AS role ON role.id = held.permission_id
            WHERE held.user_id = %(person)s ORDER BY held.id
        ) AS grants,
        ARRAY(SELECT content_object_id FROM authority_casegrant WHERE user_id = %(person)s) AS cases
    FROM authority_gate AS gate JOIN authority_policyversion AS policy ON policy.id = gate.policy_id
"""


@dataclass(frozen=True)
class AccessContext(Scope):
    """One actor's grants, with the gate, the policy and the time, as read at one moment."""

    actor: Actor
    gate: Gate
    policy: policy.Policy
    now: datetime

    @classmethod
    def of(cls, actor: Actor) -> "AccessContext":
        """Read the actor's access afresh. A disabled person has no grants."""
        (row,) = prepared.run(ACCESS_SQL, {"person": actor.person and actor.person.pk})
        return cls.from_row(actor, row)

    @classmethod
    def from_row(cls, actor: Actor, row: Sequence[Any], **more: Any) -> Self:
        """Build it from a row of `ACCESS_SQL`."""
        *columns, policy_digest, held, cases = row
        gate = Gate.from_db(DEFAULT_DB_ALIAS, GATE, columns)
        grants = (
            Grant(Role(role), office, name, Level(level), frozenset([office, *below]))
            for role, office, name, level, below in held
        )
        return cls(
            actor=actor,
            grants=tuple(sorted(grants, key=lambda grant: RANK[grant.level])),
            granted_cases=frozenset(cases),
            gate=gate,
            policy=policy.load(gate.policy_id, policy_digest),
            now=timezone.now(),
            **more,
        )

    @cached_property
    def today(self) -> date:
        return clock.business_day(self.now, self.policy.agency.time_zone)

    @property
    def is_machine(self) -> bool:
        return self.actor.kind in (ActorKind.SYSTEM, ActorKind.HOST)

    @property
    def person(self) -> Person:
        if self.actor.person is None:
            raise TypeError(f"The {self.actor.kind} is not a person.")
        return self.actor.person
