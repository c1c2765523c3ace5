"""Loopback providers that take everything, in a process of their own."""

import asyncio
import json
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager
from dataclasses import asdict, dataclass
from http.client import HTTPConnection
from multiprocessing import get_context
from multiprocessing.synchronize import Event

import uvloop
from aiohttp import web
from aiosmtpd.smtp import SMTP, Envelope, Session

from benchmarks import letter

# It passes for a webhook's receipt, and for the Bot API's answer to getMe and to sendMessage.
ANSWER = b'{"ok": true, "result": {"message_id": 1, "username": "bench_bot"}}'
BACKLOG = 1024


@dataclass
class Tally:
    """A count of the numbered messages that have arrived."""

    different: int = 0
    duplicates: int = 0
    first_arrival: float = 0
    last_answer: float = 0

    @property
    def a_second(self) -> float:
        return self.different / (self.last_answer - self.first_arrival)


class Receiver:
    def __init__(self, delay: float) -> None:
        self.delay = delay
        self.seen: set[bytes] = set()
        self.tally = Tally()

    async def take(self, message: bytes) -> None:
        tally = self.tally
        if number := letter.NUMBER.search(message):
            tally.first_arrival = tally.first_arrival or time.monotonic()
            tally.duplicates += number[1] in self.seen
            self.seen.add(number[1])
            tally.different = len(self.seen)
        await asyncio.sleep(self.delay)
        tally.last_answer = time.monotonic()

    async def handle_DATA(self, server: SMTP, session: Session, envelope: Envelope) -> str:
        await self.take(envelope.original_content or b"")
        return "250 Queued"

    async def handle_http(self, request: web.BaseRequest) -> web.Response:
        if request.path != "/tally":
            await self.take(await request.read())
            return web.Response(body=ANSWER)
        if request.method == "DELETE":
            self.seen, self.tally = set(), Tally()
        return web.json_response(asdict(self.tally))

    async def serve(self, mail_port: int, http_port: int, ready: Event) -> None:
        loop = asyncio.get_running_loop()
        for port, protocol in (
            (mail_port, lambda: SMTP(self, hostname="localhost")),
            (http_port, web.Server(self.handle_http, access_log=None)),
        ):
            await loop.create_server(protocol, "127.0.0.1", port, backlog=BACKLOG)
        ready.set()
        await asyncio.Event().wait()

    def run(self, mail_port: int, http_port: int, ready: Event) -> None:
        uvloop.run(self.serve(mail_port, http_port, ready))


@dataclass(frozen=True)
class Receivers:
    mail_port: int
    http_port: int
    delay: float

    def tally(self, method: str = "GET") -> Tally:
        with closing(HTTPConnection("127.0.0.1", self.http_port)) as connection:
            connection.request(method, "/tally")
            return Tally(**json.load(connection.getresponse()))

    def forget(self) -> None:
        self.tally("DELETE")


@contextmanager
def receiving(mail_port: int, http_port: int, *, delay: float) -> Iterator[Receivers]:
    context = get_context("spawn")
    ready = context.Event()
    process = context.Process(target=Receiver(delay).run, args=(mail_port, http_port, ready))
    process.start()
    try:
        if not ready.wait(60):
            raise TimeoutError("The receivers did not start.")
        yield Receivers(mail_port, http_port, delay)
    finally:
        process.terminate()
        process.join()
