from collections.abc import Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from workbench.authority.access import AccessContext
from workbench.authority.actions import Action
from workbench.authority.models import Case, Subject
from workbench.authority.scope import Grant

if TYPE_CHECKING:
    from workbench.authority.transaction import Transaction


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
        self.transaction.journal.add(
            self, subject, event or self.action.code, before=before, after=after, reason=reason
        )

    def _reaches(self, codes: tuple[str, ...], on: Subject | None) -> bool:
        return (
            self.transaction.is_open
            and self.action.code in codes
            and (self.subject is None or (on is not None and on.key == self.subject.key))
        )
