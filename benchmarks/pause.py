"""A pause under load: how soon it commits, and how soon 500 open pages show its banner.

Each page is a socket that waits for the banner, as the browser's script does. The sockets,
the load and the processes under test all share this machine.
"""

import asyncio
import json
import statistics
import time
from collections.abc import Iterator
from contextlib import ExitStack
from itertools import count, cycle, islice
from typing import NamedTuple

import aiohttp
import uvloop
from django.conf import settings
from django.db import connection
from django.db.models import F
from django.test import Client

from benchmarks import agency, sending
from benchmarks.receivers import receiving
from benchmarks.results import Result, p95
from benchmarks.scale import scaled
from cutover.releases.models import Release, ReleaseState
from cutover.releases.store import pause
from deliveries.clients.authentication import audience
from deliveries.codes import ChannelName
from deliveries.protocol import tokens, wire
from workbench.authority.actors import HOST
from workbench.authority.hints import Hint
from workbench.authority.models import Gate, Person
from workbench.authority.transaction import authority
from workbench.demo.payer import register

SIZE = "normal"
PAGES, ROUNDS = scaled((500, 5), trial=(50, 2))
WEBS, CALLERS, SENDERS, MESSAGES_A_ROUND = 2, 8, 16, scaled(10_000, trial=5000)
LOAD_SECONDS, PATIENCE_SECONDS = 1.5, 120
COMMIT_MS, SHOWN_MS = 100, 1000
REASON = "Timing a pause"


class Round(NamedTuple):
    """Milliseconds from asking for the pause. The second is for the slowest page."""

    committed: float
    shown: float


def measure() -> Iterator[Result]:
    staff = Person.objects.filter(is_active=True, officegrant__isnull=False).distinct()
    sessions = [_session(person) for person in islice(cycle(staff.order_by("pk")[:PAGES]), PAGES)]
    sending.prepare(ChannelName.WEBHOOK, MESSAGES_A_ROUND * ROUNDS)
    token, ports = _partner(), [agency.free_port() for _ in range(WEBS)]
    with ExitStack() as stack:
        to = stack.enter_context(receiving(agency.free_port(), agency.free_port(), delay=0.01))
        for port in ports:
            stack.enter_context(agency.running("web", "--port", str(port)))
        agency.wait_until(lambda: all(map(agency.answers, ports)), "the pages are served")
        told = sending.environment(to.mail_port, to.http_port, SENDERS)
        stack.enter_context(agency.running("worker", **told))
        agency.wait_until(lambda: to.tally().different, "the worker sends")
        urls = [f"http://127.0.0.1:{port}" for port in ports]
        rounds = uvloop.run(_drive(urls, sessions, token))
        if to.tally().different == MESSAGES_A_ROUND * ROUNDS:
            raise RuntimeError("The worker ran out of messages, so the load was not full.")
    committed, shown = zip(*rounds, strict=True)
    load = f"{CALLERS} API callers, {SENDERS} senders, {WEBS} web processes"
    yield _judged("Pause committed under load", committed, COMMIT_MS, load)
    yield _judged(f"Pause shown on {PAGES} pages", shown, SHOWN_MS, "until the last has its banner")


def _judged(name: str, times: tuple[float, ...], most: float, note: str) -> Result:
    median = statistics.median(times)
    return Result(
        name, median, "ms", f"at most {most:,}", median <= most, p95=p95(times), note=note
    )


def _session(person: Person) -> str:
    client = Client()
    client.force_login(person)
    return f"{settings.SESSION_COOKIE_NAME}={client.session.session_key}"


def _partner() -> str:
    key = tokens.new_private_key()
    register(
        Person.objects.get(username="admin"),
        name="load",
        organization="benchmark",
        scopes=[wire.Scope.CREATE],
        public_key=tokens.public_half(key),
        calls_a_minute=10**6,
    )
    return tokens.sign(key, client="load", audience=audience())


async def _drive(urls: list[str], sessions: list[str], token: str) -> list[Round]:
    connector, jar = aiohttp.TCPConnector(limit=0), aiohttp.DummyCookieJar()
    async with aiohttp.ClientSession(connector=connector, cookie_jar=jar) as http:
        pages = [Page(http, url, cookie) for url, cookie in zip(cycle(urls), sessions)]
        for page in pages:
            await page.open()
        numbers = count()
        tasks = [asyncio.create_task(page.follow()) for page in pages] + [
            asyncio.create_task(_call(http, url, token, numbers))
            for url in islice(cycle(urls), CALLERS)
        ]
        rounds = [await _round(pages) for _ in range(ROUNDS)]
        for task in tasks:
            if not task.cancel():
                task.result()
        await asyncio.wait(tasks)
    return rounds


async def _round(pages: list["Page"]) -> Round:
    await asyncio.sleep(LOAD_SECONDS)
    start, committed = await asyncio.to_thread(_pause)
    await _until(pages, paused=True)
    ends = committed, max(page.shown_at for page in pages)
    await asyncio.to_thread(_reopen)
    await _until(pages, paused=False)
    return Round(*((end - start) * 1000 for end in ends))


async def _until(pages: list["Page"], *, paused: bool) -> None:
    async with asyncio.timeout(PATIENCE_SECONDS):
        while any(page.shows_pause != paused for page in pages):
            await asyncio.sleep(0.05)


def _pause() -> tuple[float, float]:
    Gate.objects.get()  # So that connecting is not timed.
    start = time.perf_counter()
    with authority("cutover.pause", actor=HOST) as current:
        pause(proof=current.prove(), reason=REASON)
    end = time.perf_counter()
    connection.close()
    return start, end


def _reopen() -> None:
    """End the pause without meeting the conditions for resuming, which are not being timed."""
    with authority("install", actor=HOST) as current:
        Release.objects.filter(state=ReleaseState.UNDER_WAY).update(state=ReleaseState.RESUMED)
        Gate.objects.update(paused=False, epoch=F("epoch") + 1)
        current.journal.hints.add(Hint("release"))
    connection.close()


async def _call(http: aiohttp.ClientSession, url: str, token: str, numbers: Iterator[int]) -> None:
    for number in numbers:
        body = {"reference": f"load-{number}", "payee": "Payee", "amount": "600", "currency": "USD"}
        headers = wire.command_headers(f"load-{number}") | {"Authorization": f"Bearer {token}"}
        async with http.post(url + "/api/v2/holds", data=json.dumps(body), headers=headers) as sent:
            if sent.status != 503:
                sent.raise_for_status()
        if sent.status == 503:
            await asyncio.sleep(1)  # As a partner that is told to wait does, but far sooner.


class Page:
    def __init__(self, http: aiohttp.ClientSession, url: str, cookie: str) -> None:
        self.http, self.url, self.headers = http, url, {"Cookie": cookie}
        self.shows_pause, self.shown_at = False, 0.0

    async def open(self) -> None:
        live = f"{self.url}/live/?language=en"
        self.socket = await self.http.ws_connect(live, origin=self.url, headers=self.headers)

    async def follow(self) -> None:
        async for message in self.socket:
            if isinstance(said := message.json(), dict):
                shows_pause = REASON in said["banner"]
                if shows_pause != self.shows_pause:
                    self.shows_pause, self.shown_at = shows_pause, time.perf_counter()
