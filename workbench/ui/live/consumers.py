"""One LISTEN connection for each web process, fanned out to that process's sockets."""

import asyncio
import time
from collections.abc import Awaitable, Callable
from contextlib import suppress
from typing import Any, ClassVar
from urllib.parse import parse_qs, urlsplit

from channels.db import database_sync_to_async
from channels.generic.websocket import AsyncJsonWebsocketConsumer
from django.conf import settings
from django.contrib import auth
from django.contrib.sessions.backends.db import SessionStore
from django.db import Error as DatabaseError
from django.http import HttpRequest
from django.template.loader import render_to_string
from django.utils import translation

from workbench.authority.access import AccessContext
from workbench.authority.actors import SYSTEM, Actor
from workbench.authority.hints import Hint, Outbox, listen
from workbench.authority.models import Person
from workbench.ui import sessions
from workbench.ui.live.database_monitor import monitor

COALESCE_SECONDS = 0.1
# Catches what no hint announces, such as a session that ran out.
RECHECK_SECONDS = 60
HANDSHAKE_SECONDS = 1
ANYTHING, RELEASE = Hint("*"), Hint("release")
SIGNED_OUT = 4401
TRY_AGAIN = 4503


class LiveConsumer(AsyncJsonWebsocketConsumer):
    """Sends lists of changed topics and the pause banner, and reads nothing from the page."""

    sockets: ClassVar[set["LiveConsumer"]] = set()
    # It grows no larger than the kinds of record times the offices, and the restricted cases.
    last_hinted_at: ClassVar[dict[Hint, float]] = {}
    banners: ClassVar[Awaitable[dict[str, str]]]  # As read after the latest hint of a release.

    access: AccessContext
    relay: asyncio.Task[None] | None = None

    async def connect(self) -> None:
        self.pending = self.hints_missed()
        self.changed = asyncio.Event()
        self.changed.set()
        # Joined before the check, so that a revocation just after it is not missed.
        self.sockets.add(self)
        if not self.is_from_own_page() or await self.recheck():
            self.sockets.discard(self)
            await self.close()
            return
        await self.accept()
        self.relay = asyncio.create_task(self.relay_hints())

    async def disconnect(self, code: int) -> None:
        self.sockets.discard(self)
        if self.relay:
            self.relay.cancel()

    async def receive(self, *args: Any, **kwargs: Any) -> None:
        await self.close()

    def query_value(self, name: str) -> str:
        query: str = self.scope["query_string"].decode("latin-1")
        return parse_qs(query).get(name, [""])[0][:12]

    def hints_missed(self) -> set[Hint]:
        """Return the hints since the page was requested, which was `age` milliseconds ago."""
        if not (age := self.query_value("age")).isdecimal():
            return set()
        since = time.monotonic() - int(age) / 1000 - HANDSHAKE_SECONDS
        return {hint for hint, at in self.last_hinted_at.items() if at >= since}

    def is_from_own_page(self) -> bool:
        """Check the origin, since a page on another port of this host has the same cookies."""
        headers = {name: value.decode("latin-1") for name, value in self.scope["headers"]}
        scheme = urlsplit(settings.WORKBENCH_URL).scheme
        own = (settings.WORKBENCH_URL, f"{scheme}://{headers.get(b'host')}")
        return headers.get(b"origin") in own

    async def relay_hints(self) -> None:
        loop = asyncio.get_running_loop()
        recheck_at = loop.time() + RECHECK_SECONDS
        while True:
            with suppress(TimeoutError):
                async with asyncio.timeout_at(recheck_at):
                    await self.changed.wait()
            self.changed.clear()
            hints, self.pending = self.pending, set()
            if loop.time() >= recheck_at or any(map(self.may_change_access, hints)):
                before, recheck_at = self.access, loop.time() + RECHECK_SECONDS
                if code := await self.recheck():
                    await self.close(code)
                    return
                if _grants(before) != _grants(self.access):
                    hints.add(ANYTHING)
            if RELEASE in hints and (language := self.query_value("language")):
                rendered = (await asyncio.shield(self.banners)).get(language)
                await self.send_json({"banner": rendered} if rendered else ["gate"])
            if topics := sorted({hint.topic for hint in hints if self.may_know(hint)}):
                await self.send_json(topics)
            await asyncio.sleep(COALESCE_SECONDS)

    def may_change_access(self, hint: Hint) -> bool:
        if hint.office and hint.restricted_case:
            return self.access.sees(hint.office, None)
        return hint.topic in ("*", "office") or hint.person == self.access.person.pk

    def may_know(self, hint: Hint) -> bool:
        return hint.office is None or self.access.sees(hint.office, hint.restricted_case)

    async def recheck(self) -> int | None:
        """Read their access afresh. If the socket must close, return the code to close with."""
        session = SessionStore(self.scope["session"].session_key)
        try:
            access = await _access_of(session)
        except DatabaseError:
            return TRY_AGAIN
        if access is None or not access.grants:
            return SIGNED_OUT
        if not sessions.is_current(session, self.scope["cookies"]):
            return TRY_AGAIN  # The browser may have a newer cookie than this socket came with.
        self.access = access
        return None


async def lifespan(
    scope: object, receive: Callable[[], Awaitable[object]], send: Callable[[Any], Awaitable[None]]
) -> None:
    """Relay hints and monitor the database for as long as the process serves."""
    await receive()
    tasks = [asyncio.create_task(work) for work in (_fan_out(), Outbox().run(), monitor.run())]
    await send({"type": "lifespan.startup.complete"})
    await receive()
    for task in tasks:
        task.cancel()
    await send({"type": "lifespan.shutdown.complete"})


async def _fan_out() -> None:
    async for received in listen():
        hint = received or ANYTHING
        if hint == RELEASE:
            LiveConsumer.banners = asyncio.create_task(render_banners())
        LiveConsumer.last_hinted_at[hint] = time.monotonic()
        for socket in LiveConsumer.sockets:
            socket.pending.add(hint)
            socket.changed.set()


def _grants(access: AccessContext) -> object:
    return access.grants, access.granted_cases


@database_sync_to_async
def _access_of(session: SessionStore) -> AccessContext | None:
    request = HttpRequest()
    request.session = session
    person = auth.get_user(request)
    return AccessContext.of(Actor.of(person)) if isinstance(person, Person) else None


@database_sync_to_async
def render_banners() -> dict[str, str]:
    """Return the pause banner in each language, or nothing while the database cannot be read.

    It is the only content that a socket carries. All staff may read it, and every open page
    fetching it at the same moment would take seconds.
    """
    try:
        access = AccessContext.of(SYSTEM)
    except DatabaseError:
        return {}
    rendered: dict[str, str] = {}
    for language, _name in settings.LANGUAGES:
        with translation.override(language):
            context = {"access": access, "policy": access.policy}
            rendered[language] = render_to_string("components/gate.html", context)
    return rendered
