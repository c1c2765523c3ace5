"""The authority transaction. Pages, the command line and workers all write through it."""

from collections.abc import Iterator
from contextlib import contextmanager

from django.db import InterfaceError, OperationalError, connection, transaction
from psycopg.errors import DeadlockDetected, LockNotAvailable

from workbench.authority import hints, locks
from workbench.authority.actions import ACTIONS
from workbench.authority.actors import Actor
from workbench.authority.proofs import Transaction
from workbench.authority.refusals import Busy, ImportInterrupted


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
