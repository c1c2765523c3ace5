from collections.abc import Mapping
from dataclasses import dataclass
from datetime import UTC
from functools import cached_property
from typing import Any

from workbench.authority import rules
from workbench.authority.access import AccessContext
from workbench.authority.actions import ACTIONS, Action
from workbench.authority.actors import Actor, ActorKind
from workbench.authority.entries import SHARED_BY_CASES, Writer
from workbench.authority.hints import Hint
from workbench.authority.models import Case, Place, Subject
from workbench.authority.refusals import NotPermitted
from workbench.authority.scope import Grant
from workbench.journal.models import REFUSED, Entry
from workbench.lazy import StrOrPromise


class Uncovered(Exception):
    """A proof was offered for a change that it does not cover. This is a bug, not a refusal."""


@dataclass(frozen=True)
class Witness:
    """Shows that a switch in the policy lets the system take one action, within these limits."""

    switch: str
    code: str
    limits: Mapping[str, str]


@dataclass(frozen=True)
class Proof:
    """Shows that this actor may take this action on this subject, while the locks are held.

    Only a `Transaction` makes one. With no subject, it is for the whole agency.
    """

    transaction: "Transaction"
    action: Action[Any]
    subject: Subject | None
    grant: Grant | None
    witness: Witness | None = None

    @property
    def access(self) -> AccessContext:
        return self.transaction.access

    def covers(self, *codes: str, on: Subject | None = None, **facts: str) -> bool:
        """Return whether it allows a change. `facts` must meet any limits that a witness sets."""
        limits = self.witness.limits if self.witness else {}
        return self._reaches(codes, on) and limits.items() <= facts.items()

    def require(self, *codes: str, on: Subject | None = None, **facts: str) -> None:
        """Fail unless it allows a change. A store function calls this first, for what it does."""
        if not self.covers(*codes, on=on, **facts):
            raise Uncovered(f"A proof of {self.action.code} does not cover {codes} on {on!r}.")

    def require_within(self, *codes: str, case: Case) -> None:
        """Fail unless it allows a change to another record of its subject's case."""
        in_case = self.subject is not None and self.subject.place.case == case
        if not self._reaches(codes, self.subject if in_case else case):
            raise Uncovered(f"A proof of {self.action.code} does not cover {codes} in {case}.")

    def record(
        self,
        subject: Subject | None,
        *,
        before: Mapping[str, Any] | None = None,
        after: Mapping[str, Any] | None = None,
        reason: str = "",
        event: str = "",
    ) -> None:
        """Journal a change made under this proof. `event` names one that the action caused."""
        access, grant, journal = self.access, self.grant, self.transaction.journal
        actor = access.actor
        place = Place() if subject is None else subject.place
        subject_type, subject_id = ("", None) if subject is None else subject.key
        kind = getattr(subject, "kind", None)
        # Names are copied in, so that history outlives a rename.
        detail = {
            "subject": subject,
            "kind": kind,
            "reference": kind and place.case and place.case.reference,
            "before": before,
            "after": after,
            "reason": reason,
            "actor": actor.kind,
            "name": actor.person.name if actor.person else actor.client,
            "role": grant and grant.role,
            "from_office": grant and grant.office_name,
            "from_office_id": grant and grant.office_id,
            "owner": place.owner and place.owner.name,
            "owner_id": place.owner and place.owner.pk,
            "via": actor.via,
            "proof": self.action.code,
            "switch": self.witness and self.witness.switch,
            "capability": journal.capability,
            "policy": access.policy.version,
            "epoch": access.gate.epoch,
        }
        journal.add(
            Entry(
                at=access.now.astimezone(UTC),
                action=event or self.action.code,
                subject_type=subject_type,
                subject_id=subject_id,
                case_id=place.case.pk if place.case else None,
                office_id=place.office_id,
                actor_id=actor.person.pk if actor.person else None,
                run=journal.run,
                detail=journal.encode(detail),
            )
        )
        # A record that is seen through its cases is hinted through them too, by its own store.
        if (
            subject is not None
            and self.action.code != REFUSED
            and subject_type not in SHARED_BY_CASES
        ):
            journal.hints.add(Hint.about(subject_type, subject.pk, place))

    def _reaches(self, codes: tuple[str, ...], on: Subject | None) -> bool:
        return (
            self.transaction.is_open
            and self.action.code in codes
            and (self.subject is None or (on is not None and on.key == self.subject.key))
        )


class Transaction:
    def __init__(self, action: Action[Any], actor: Actor, run: str) -> None:
        self.action = action
        self.actor = actor
        self.journal = Writer(run)
        self.is_open = True
        # What a store function has to tell the person, after the action's own result.
        self.remarks: set[StrOrPromise] = set()

    @cached_property
    def access(self) -> AccessContext:
        """Read the actor's access on first use, which must come after the subjects are locked."""
        return AccessContext.of(self.actor)

    def prove(self, subject: Subject | None = None, *, code: str = "") -> Proof:
        """Return a proof of this transaction's action or, with `code`, of a further effect."""
        action = ACTIONS[code] if code else self.action
        rules.require_open(self.access, self.action)
        return Proof(self, action, subject, rules.authorize(self.access, action, subject))

    def prove_by(self, witness: Witness, subject: Subject) -> Proof:
        """Return the system's proof for enforcement. It has no office, and no person gets one."""
        if self.actor.kind != ActorKind.SYSTEM:
            raise NotPermitted
        rules.require_open(self.access, self.action)
        ACTIONS[witness.code].check(self.access, subject, None)
        return Proof(self, ACTIONS[witness.code], subject, None, witness)
