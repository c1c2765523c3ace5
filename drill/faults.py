"""What goes wrong. Faults overlap, and each ends by putting back what it broke."""

import asyncio
import random
import signal
import time
from collections.abc import Awaitable, Callable, Mapping
from contextlib import suppress
from typing import Any

import psycopg

from drill.desk import DONE, Desk, Page
from drill.evidence import Evidence
from drill.installation import CommandFailed, Installation, Process
from drill.providers import Providers
from drill.staff import SUPERVISORS

# Longer than a sender's lease, so that another worker gives its rows up for lost.
LONG_FREEZE_SECONDS = 14
CUT = """
    SELECT pg_terminate_backend(pid) FROM pg_stat_activity
    WHERE datname = current_database() AND pid <> pg_backend_pid() AND random() < 0.5
        AND backend_type = 'client backend'
"""
# A row's xmin changes whenever it is written. The ledger may still record outcomes.
STILL = ("reviews_review", "reviews_agreement", "deliveries_recipient", "payments_payment")
SNAPSHOT = "SELECT " + ", ".join(
    [
        *(f"(SELECT count(*) || '/' || sum(xmin::text::bigint) FROM {table})" for table in STILL),
        "(SELECT count(*) || '/' || count(*) FILTER (WHERE state = 'prepared')"
        " FROM deliveries_delivery)",
        "(SELECT count(*) FROM commands_attempt)",
    ]
)


class Faults:
    def __init__(
        self,
        agency: Installation,
        payer: Installation,
        providers: Providers,
        desks: Mapping[str, Desk],
        chance: random.Random,
    ) -> None:
        self.agency, self.payer, self.providers = agency, payer, providers
        self.desks, self.chance = desks, chance
        self.evidence: Evidence = providers.evidence
        self.database, self.gate, self.grants = asyncio.Lock(), asyncio.Lock(), asyncio.Lock()
        self.kinds: dict[Callable[[], Awaitable[None]], int] = {
            self.kill_a_process: 16,
            self.freeze_a_process: 20,
            self.crash_the_database: 4,
            self.cut_connections: 22,
            self.upset_the_providers: 20,
            self.revoke_a_grant: 15,
            self.pause: 3,
        }
        self.untried = list(self.kinds)

    async def inject(self) -> None:
        """Each kind once, and then by lot."""
        drawn = self.untried or self.chance.choices(list(self.kinds), list(self.kinds.values()))
        fault = drawn.pop()
        self.evidence.note("fault", name=fault.__name__)
        await fault()

    def victim(self) -> Process:
        return self.chance.choice([*self.agency.processes, *self.payer.processes])

    async def kill_a_process(self) -> None:
        async with (process := self.victim()).troubled:
            process.kill()
            process.start()

    async def freeze_a_process(self) -> None:
        process = self.victim()
        is_long = process.role == "worker" and self.chance.random() < 0.1
        async with process.troubled:
            process.running.send_signal(signal.SIGSTOP)
            await asyncio.sleep(LONG_FREEZE_SECONDS if is_long else self.chance.expovariate(2))
            process.running.send_signal(signal.SIGCONT)

    async def crash_the_database(self) -> None:
        installation = self.agency if self.chance.random() < 0.8 else self.payer
        async with self.database:
            installation.crash_database()
            await installation.revive_database()

    async def cut_connections(self) -> None:
        await self.ask(CUT)

    async def upset_the_providers(self) -> None:
        self.providers.storms += 1
        await asyncio.sleep(self.chance.expovariate(2))
        self.providers.storms -= 1

    async def revoke_a_grant(self) -> None:
        admin, username = self.desks["admin"], self.chance.choice(SUPERVISORS)
        async with self.grants:
            person = min((await admin.read(f"/people/?q={username}")).records)
            await _insist(
                admin,
                "grant.revoke",
                person,
                lambda page: {"grant": page.find(r'name="grant" value="(\d+)"')},
            )
            await asyncio.sleep(self.chance.expovariate(4))
            await _insist(
                admin,
                "grant.add",
                person,
                lambda page: {
                    "role": "supervisor",
                    "office": page.find(r'value="(\d+)">\W*Region'),
                },
            )

    async def pause(self) -> None:
        async with self.gate:
            while True:
                with suppress(CommandFailed):
                    await self.agency.run("pause", "--reason", "A drill.")
                    break
            reported_at, before = time.monotonic(), await self.ask(SNAPSHOT)
            await asyncio.sleep(self.chance.uniform(0.5, 2))
            reading = await self.desks["caseworker"].read("/reviews/")
            after = await self.ask(SNAPSHOT)
            self.evidence.note(
                "pause", reported_at=reported_at, before=before, after=after, read=reading.status
            )
            await self.resume()

    async def resume(self) -> None:
        release = self.desks["release"]
        record = int((await release.read("/cutover/")).find(r"/cutover/(\d+)/"))
        await _insist(release, "cutover.resume", record, lambda page: {})

    async def ask(self, statement: str) -> list[tuple[Any, ...]]:
        while True:
            with suppress(psycopg.OperationalError):
                url = self.agency.database_url
                async with await psycopg.AsyncConnection.connect(url, autocommit=True) as database:
                    return await (await database.execute(statement)).fetchall()
            await asyncio.sleep(0.2)


async def _insist(
    desk: Desk, code: str, subject: int, answers: Callable[[Page], dict[str, str]]
) -> None:
    while True:
        form = await desk.open(code, subject)
        if form and (await desk.send(form, reason="A drill.", **answers(form.page))).status == DONE:
            return
        await asyncio.sleep(0.3)
