"""Commands served over real HTTP, each verified and committed on its own."""

import asyncio
import json
import os
import time
from collections.abc import Awaitable, Callable, Iterator
from contextlib import ExitStack
from pathlib import Path

import aiohttp

from benchmarks import agency
from benchmarks.results import Result, at_least
from deliveries.clients.authentication import audience
from deliveries.hold_api.models import Hold, HoldState, Receipt
from deliveries.protocol import tokens, wire
from deliveries.protocol.wire import Operation
from workbench.authority.models import Person
from workbench.demo.payer import register

SIZE = "small"
PAYMENTS, WARM_UP, AT_ONCE = 1500, 50, 8
TARGET = 300


def measure() -> Iterator[Result]:
    keys = {operation: _register(operation) for operation in (Operation.CREATE, Operation.BIND)}
    for processes in (1, 2):  # The second is one for each core, as a deployment would run.
        before = Receipt.objects.count(), Hold.objects.filter(state=HoldState.BOUND).count()
        with ExitStack() as stack:
            ports = [agency.free_port() for _ in range(processes)]
            webs = [stack.enter_context(agency.running("web", "--port", str(p))) for p in ports]
            results = asyncio.run(_drive(ports, keys, [web.pid for web in webs]))
        bound = Hold.objects.filter(state=HoldState.BOUND).count() - before[1]
        assert (bound, Receipt.objects.count() - before[0]) == (PAYMENTS + WARM_UP, 2 * bound)
        yield from results


def _register(operation: Operation) -> str:
    key = tokens.new_private_key()
    register(
        Person.objects.get(username="admin"),
        name=operation.value,
        organization="benchmark",
        scopes=[operation.scope],
        public_key=tokens.public_half(key),
        calls_a_minute=10**6,
    )
    return key


async def _drive(ports: list[int], keys: dict[Operation, str], pids: list[int]) -> list[Result]:
    urls, run = [f"http://127.0.0.1:{port}" for port in ports], f"{len(ports)} web"
    # A caller signs on its own machine, so that is left out. The server verifies every request.
    signed = {
        op: tokens.sign(key, client=op.value, audience=audience()) for op, key in keys.items()
    }
    async with aiohttp.ClientSession(raise_for_status=True) as session:

        async def send(operation: Operation, n: int, body: object, hold: str | None = None) -> str:
            headers = wire.command_headers(f"key-{ports[0]}-{n}", bind_intent=hold and f"fence-{n}")
            headers["Authorization"] = f"Bearer {signed[operation]}"
            path = urls[n % len(urls)] + operation.path(hold)
            async with session.post(path, data=json.dumps(body), headers=headers) as reply:
                return str((await reply.json())["id"])

        async def pay(n: int) -> None:
            body = {"reference": f"{run}-{n}", "payee": "Payee", "amount": "600", "currency": "USD"}
            await send(Operation.BIND, n, {}, await send(Operation.CREATE, n, body))

        for url in urls:
            await _wait_for(session, url)
        await _commands_a_second(pay, range(-WARM_UP, 0))
        start = sum(map(_cpu_seconds, pids))
        new = await _commands_a_second(pay, range(PAYMENTS))
        cpu = (sum(map(_cpu_seconds, pids)) - start) / (2 * PAYMENTS)
        replayed = await _commands_a_second(pay, range(PAYMENTS // 3))
    return [
        at_least(f"{run}: served commands", new, "a second", TARGET),
        Result(f"{run}: web CPU for each", cpu * 1000, "ms"),
        Result(f"{run}: replays", replayed, "a second"),
    ]


async def _commands_a_second(pay: Callable[[int], Awaitable[None]], numbers: range) -> float:
    queue = iter(numbers)

    async def work() -> None:
        for number in queue:
            await pay(number)

    start = time.perf_counter()
    await asyncio.gather(*(work() for _ in range(AT_ONCE)))
    return 2 * len(numbers) / (time.perf_counter() - start)


async def _wait_for(session: aiohttp.ClientSession, url: str) -> None:
    async with asyncio.timeout(60):
        while True:
            try:
                async with session.get(f"{url}/healthz"):
                    return
            except aiohttp.ClientError:
                await asyncio.sleep(0.1)


def _cpu_seconds(pid: int) -> float:
    user, system = Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[11:13]
    return (int(user) + int(system)) / os.sysconf("SC_CLK_TCK")
