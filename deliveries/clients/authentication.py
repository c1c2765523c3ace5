"""Identify the client that signed a request, and limit its rate. Every request reads its keys."""

import hashlib
import re
from dataclasses import dataclass
from functools import cache

from django.utils import timezone

from deliveries.clients.models import NAME_PATTERN
from deliveries.protocol import tokens
from deliveries.protocol.problems import ProblemError, ProblemKind
from deliveries.protocol.wire import Scope
from workbench.authority.actors import Actor, ActorKind, Via
from workbench.database import prepared
from workbench.journal.models import sign
from workbench.ui.requests import RETRY_AFTER_SECONDS

# A row for each usable key of the named client, with the columns of `Caller`.
CALLERS_SQL = """
    SELECT client.id AS client_id, client.name, organization.id, organization.code,
        client.scopes, client.calls_a_minute, key.pem, client.retired_at IS NOT NULL,
        (SELECT allowed_people IS NOT NULL FROM authority_gate) AS awaits_access_check
    FROM holds_client AS client
    JOIN holds_organization AS organization ON organization.id = client.organization_id
    JOIN holds_publickey AS key ON key.client_id = client.id AND key.revoked_at IS NULL
    WHERE client.name = %(name)s AND client.is_active AND organization.is_active
"""
# A lost count harms nobody, so a client's calls do not queue for the disk on this row.
_COUNT_CALL = """
    INSERT INTO holds_meter AS meter (client_id, minute, calls, last_call_at) VALUES (%s, %s, 1, %s)
    ON CONFLICT (client_id) DO UPDATE SET
        calls = CASE WHEN excluded.minute - meter.minute IN (-1, 0) THEN meter.calls + 1 ELSE 1 END,
        minute = CASE WHEN excluded.minute = meter.minute - 1 THEN meter.minute
            ELSE excluded.minute END,
        last_call_at = excluded.last_call_at
    RETURNING calls, set_config('synchronous_commit', 'off', true)
"""


@dataclass(frozen=True)
class Caller:
    """An active client of an active organization, and the unrevoked key that it signed with."""

    client_id: int
    name: str
    organization_id: int
    organization: str
    scopes: list[str]
    calls_a_minute: int
    public_key: str
    is_retired: bool
    # True after a restore, since the client may have been revoked after the backup was taken.
    awaits_access_check: bool

    @property
    def actor(self) -> Actor:
        return Actor(ActorKind.SERVICE, Via.API, client=self.name)

    def require_scope(self, scope: Scope) -> None:
        if self.awaits_access_check:
            detail = "It was restored from a backup, and answers no client until access is checked."
            raise ProblemError(ProblemKind.PAUSED, detail, retry_after=RETRY_AFTER_SECONDS)
        if scope not in self.scopes:
            raise ProblemError(ProblemKind.FORBIDDEN, f"This needs the scope {scope}.")


@cache
def audience() -> str:
    """Return this installation's name in a token. Two installations can share only a URL."""
    return "urn:workbench:" + hashlib.sha256(sign(b"audience")).hexdigest()[:32]


def identify(token: str) -> Caller:
    """Return who signed the token. Every failure gets the same error, which reveals nothing."""
    name = tokens.claimed_client(token) or ""
    rows = prepared.run(CALLERS_SQL, {"name": name}) if re.fullmatch(NAME_PATTERN, name) else []
    by_key = {caller.public_key: caller for caller in (Caller(*row) for row in rows)}
    if key := tokens.signing_key(token, by_key, client=name, audience=audience()):
        return by_key[key]
    raise ProblemError(ProblemKind.UNAUTHENTICATED)


def count_call(caller: Caller) -> None:
    """Count a call, and refuse it if the client is over its rate.

    A call stamped just before the minute turned counts in the new minute, and never resets it.
    """
    now = timezone.now()
    minute = int(now.timestamp()) // 60
    ((calls, _),) = prepared.run(_COUNT_CALL, [caller.client_id, minute, now])
    if calls > caller.calls_a_minute:
        detail = f"It may make {caller.calls_a_minute} calls a minute."
        raise ProblemError(ProblemKind.RATE_LIMITED, detail, retry_after=60 - now.second)
