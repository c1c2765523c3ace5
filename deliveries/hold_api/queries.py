"""The reads and locks that every command takes, in the order in which it takes them.

They are prepared SQL because each would cost about ten times the CPU as a queryset, and the API
would then miss its target rate.
"""

from dataclasses import dataclass, fields
from typing import NamedTuple, Self
from uuid import UUID

from django.db import DEFAULT_DB_ALIAS, OperationalError
from psycopg.errors import LockNotAvailable

from deliveries.clients.authentication import CALLERS_SQL, Caller
from deliveries.hold_api.models import Hold
from deliveries.protocol.problems import ProblemError, ProblemKind
from workbench.authority.access import ACCESS_SQL, AccessContext
from workbench.authority.locks import LOCK_TIMEOUT
from workbench.database import prepared
from workbench.tables.identifiers import clean_identifier, clean_identifier_sql

KEY_LOCK_TIMEOUT = "3s"
_CALLER_COLUMNS = len(fields(Caller))
_HOLD_COLUMNS = [field.attname for field in Hold._meta.concrete_fields if not field.generated]
_SELECT_HOLDS = f"SELECT {', '.join(_HOLD_COLUMNS)} FROM holds_hold"

_LOCK_KEY = f"""
    SELECT set_config('lock_timeout', '{KEY_LOCK_TIMEOUT}', true),
        pg_advisory_xact_lock(hashtextextended(%s, %s::bigint)),
        set_config('lock_timeout', '{LOCK_TIMEOUT}', true)
"""
_LOCK_HOLD = f"{_SELECT_HOLDS} WHERE public_id = %s AND organization_id = %s FOR NO KEY UPDATE"
# One statement, because a round trip costs more than any of its three parts.
_RECEIPT_CALLER_AND_ACCESS = f"""
    SELECT receipt.fingerprint, receipt.status, receipt.reply, caller.*, access.*
    FROM ({ACCESS_SQL}) AS access, ({CALLERS_SQL}) AS caller
    LEFT JOIN holds_receipt AS receipt
        ON receipt.client_id = caller.client_id AND receipt.idempotency_key = %(key)s
    WHERE caller.pem = %(pem)s
"""
_LOCK_REFERENCE = "SELECT pg_advisory_xact_lock(hashtextextended(%s, -1 - %s::bigint))"
_LOCK_HOLDS_ON_REFERENCE = f"""
    {_SELECT_HOLDS}
    WHERE {clean_identifier_sql("reference")} = %s AND organization_id = %s
        AND state IN ('live', 'bound')
    FOR NO KEY UPDATE
"""
_TOMBSTONE = "SELECT id FROM holds_tombstone WHERE hold_id = %s AND intent = %s"


def lock_key(caller: Caller, key: str) -> None:
    """Wait briefly for any other request that has this client's idempotency key."""
    try:
        prepared.run(_LOCK_KEY, [key, caller.client_id])
    except OperationalError as error:
        if isinstance(error.__cause__, LockNotAvailable):
            raise ProblemError(ProblemKind.IN_PROGRESS, retry_after=1) from error
        raise


def lock_hold(caller: Caller, public_id: UUID) -> Hold | None:
    """Lock and return the hold, if it belongs to the caller's organization.

    Neither filtered column ever changes, and another organization's hold is not even waited for.
    """
    return next(iter(_holds(_LOCK_HOLD, public_id, caller.organization_id)), None)


class StoredReply(NamedTuple):
    fingerprint: str
    status: int
    text: str


@dataclass(frozen=True)
class CallerAccess(AccessContext):
    """The access context of a service client, which has scopes in place of grants."""

    caller: Caller
    first_reply: StoredReply | None  # None if the idempotency key has not been used.

    @classmethod
    def read(cls, caller: Caller, key: str) -> Self:
        """Read the caller again under the gate's lock, which every change to a client waits for."""
        values = {"name": caller.name, "pem": caller.public_key, "key": key, "person": None}
        rows = prepared.run(_RECEIPT_CALLER_AND_ACCESS, values)
        if not rows:
            raise ProblemError(ProblemKind.UNAUTHENTICATED)
        fingerprint, status, text, *columns = rows[0]
        return cls.from_row(
            caller.actor,
            columns[_CALLER_COLUMNS:],
            caller=Caller(*columns[:_CALLER_COLUMNS]),
            first_reply=StoredReply(fingerprint, status, text) if status else None,
        )


def lock_reference(caller: Caller, reference: str) -> list[Hold]:
    """Lock a reference, and then lock and return its live or bound holds in any spelling.

    A hold keeps its reference as it was sent, and version 0.1.0 let two spellings be held, so no
    unique index can keep out a second spelling. Creates on one reference take turns instead.
    """
    cleaned = clean_identifier(reference)
    prepared.run(_LOCK_REFERENCE, [cleaned, caller.organization_id])
    return _holds(_LOCK_HOLDS_ON_REFERENCE, cleaned, caller.organization_id)


def has_tombstone(hold: Hold, intent: str) -> bool:
    return bool(prepared.run(_TOMBSTONE, [hold.pk, intent]))


def _holds(statement: str, *values: object) -> list[Hold]:
    rows = prepared.run(statement, values)
    return [Hold.from_db(DEFAULT_DB_ALIAS, _HOLD_COLUMNS, row) for row in rows]
