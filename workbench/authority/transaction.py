"""The authority transaction. Pages, the command line and workers all write through it."""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import cached_property
from typing import Any

from django.db import InterfaceError, OperationalError, connection, transaction
from psycopg.errors import DeadlockDetected, LockNotAvailable

from workbench.authority import hints, locks, rules
from workbench.authority.access import AccessContext
from workbench.authority.actions import ACTIONS, Action
from workbench.authority.actors import Actor, ActorKind
from workbench.authority.entries import Writer
from workbench.authority.models import Subject
from workbench.authority.proofs import Proof, Witness
from workbench.authority.refusals import Busy, ImportInterrupted, NotPermitted
from workbench.lazy import StrOrPromise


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


@contextmanager
def authority(code: str, *, actor: Actor, run: str = "") -> Iterator[Transaction]:
    """Lock the gate. The body locks its subjects, reads them, proves its authority and writes.

    The journal commits with the change, and open pages are then told. `run` ties together the
    entries of one job or request.
    """
    current = Transaction(ACTIONS[code], actor, run)
    try:
        with transaction.atomic(durable=True):
            locks.take_gate(current.action)
            yield current
            current.journal.flush()
    except (OperationalError, InterfaceError) as error:
        if isinstance(error.__cause__, LockNotAvailable | DeadlockDetected):
            raise Busy from error
        if current.action.is_import:
            connection.close()
            raise ImportInterrupted from error
        raise
    finally:
        current.is_open = False
    hints.send(current.journal.hints)
