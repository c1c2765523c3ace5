"""Who is calling, and whether they may. The database is asked on every request."""

import hashlib
import re
from dataclasses import dataclass, fields
from functools import cache
from typing import NamedTuple

from django.utils import timezone

from deliveries.hold_api import statements
from deliveries.hold_api.clients.models import NAME
from deliveries.hold_api.models import Hold
from deliveries.protocol import tokens
from deliveries.protocol.problems import ProblemError, ProblemKind
from deliveries.protocol.wire import Scope
from workbench.authority.access import AccessContext
from workbench.authority.actors import Actor, ActorKind, Via
from workbench.database import prepared
from workbench.journal.models import sign
from workbench.ui.requests import RETRY_AFTER_SECONDS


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
    is_shut_out: bool  # A restore's access is not confirmed, so it may have been revoked since.

    @property
    def actor(self) -> Actor:
        return Actor(ActorKind.SERVICE, Via.API, client=self.name)

    def require(self, scope: Scope) -> None:
        if self.is_shut_out:
            detail = "It was restored from a backup, and answers no client until access is checked."
            raise ProblemError(ProblemKind.PAUSED, detail, retry_after=RETRY_AFTER_SECONDS)
        if scope not in self.scopes:
            raise ProblemError(ProblemKind.FORBIDDEN, f"This needs the scope {scope}.")

    def require_reach(self, hold: Hold | None, scope: Scope) -> Hold:
        """Another's hold is refused just as one that does not exist."""
        if hold is None or hold.organization_id != self.organization_id:
            raise ProblemError(ProblemKind.NOT_FOUND)
        if scope == Scope.CREATE and hold.client_id != self.client_id:
            raise ProblemError(ProblemKind.NOT_FOUND)
        return hold


CALLER_COLUMNS = len(fields(Caller))


class Kept(NamedTuple):
    fingerprint: str
    status: int
    reply: str


@dataclass(frozen=True)
class CallerAccess(AccessContext):
    """A client's scopes are to it what grants are to a person."""

    caller: Caller
    first: Kept | None  # What the command's key was first answered with.

    @classmethod
    def afresh(cls, caller: Caller, key: str) -> "CallerAccess":
        """Read under the gate's lock, which every change to a client waits for."""
        asked = {"name": caller.name, "pem": caller.public_key, "key": key, "person": None}
        for fingerprint, status, reply, *rest in prepared.run(statements.AFRESH, asked):
            current, access = Caller(*rest[:CALLER_COLUMNS]), rest[CALLER_COLUMNS:]
            first = Kept(fingerprint, status, reply) if status else None
            return cls.from_row(caller.actor, access, caller=current, first=first)
        raise ProblemError(ProblemKind.UNAUTHENTICATED)


@cache
def audience() -> str:
    """This installation's name in a token. Two installations can share a URL, but not this."""
    return "urn:workbench:" + hashlib.sha256(sign(b"audience")).hexdigest()[:32]


def identify(token: str) -> Caller:
    """Every failure is the same failure, so that it tells a stranger nothing."""
    name = tokens.claimed_client(token) or ""
    by_key = {each.public_key: each for each in _callers(name)} if re.fullmatch(NAME, name) else {}
    if key := tokens.signer(token, by_key, client=name, audience=audience()):
        return by_key[key]
    raise ProblemError(ProblemKind.UNAUTHENTICATED)


def count_call(caller: Caller) -> None:
    """A call stamped just before the minute turned counts in the new one, and never resets it."""
    now = timezone.now()
    minute = int(now.timestamp()) // 60
    ((calls, _),) = prepared.run(statements.COUNT_CALL, [caller.client_id, minute, now])
    if calls > caller.calls_a_minute:
        detail = f"It may make {caller.calls_a_minute} calls a minute."
        raise ProblemError(ProblemKind.RATE_LIMITED, detail, retry_after=60 - now.second)


def _callers(name: str) -> list[Caller]:
    return [Caller(*row) for row in prepared.run(statements.CALLERS, {"name": name})]
