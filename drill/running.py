"""One drill: set up, work under faults, let everything settle."""

import asyncio
import random
import time
from contextlib import AsyncExitStack
from dataclasses import dataclass

from drill.agency import Setting
from drill.evidence import Evidence
from drill.faults import Faults
from drill.installation import CommandFailed, Installation
from drill.providers import Providers
from drill.staff import Staff

SETTLE_SECONDS = 420  # The longest rest that a provider or a command can earn is five minutes.
REPORT_SECONDS = 30
UNSETTLED = """
    SELECT (SELECT count(*) FROM deliveries_delivery
            WHERE state IN ('prepared', 'sending', 'delivered') AND channel <> 'letter')
        + (SELECT count(*) FROM commands_admission WHERE ended_at IS NULL)
"""


@dataclass(frozen=True)
class Plan:
    seed: int
    faults: int
    actions: int

    @property
    def agreements(self) -> int:
        return min(max(100, self.actions // 25), 5000)


async def drill(plan: Plan, agency: Installation, payer: Installation, evidence: Evidence) -> None:
    async with AsyncExitStack() as stack:
        setting = Setting(evidence, random.Random(plan.seed), stack)
        known_by, _ = await asyncio.gather(
            setting.open_payer(payer), setting.fill(agency, plan.agreements)
        )
        agency.settings |= known_by
        providers = Providers(evidence, random.Random(plan.seed + 1), payer.urls[0])
        await providers.open(stack)
        desks = await setting.open_agency(agency, providers)
        staff = Staff(desks, random.Random(plan.seed + 2))
        faults = Faults(agency, payer, providers, desks, random.Random(plan.seed + 3))
        evidence.note("start")
        async with asyncio.TaskGroup() as background:
            tending = background.create_task(_tend(agency, payer, staff=staff))
            await _work_under_faults(plan, staff, faults)
            await _settle(faults)
            tending.cancel()
    try:
        evidence.note("verify", passed=True, said=await agency.run("verify"))
    except CommandFailed as failure:
        evidence.note("verify", passed=False, said=str(failure))


async def _work_under_faults(plan: Plan, staff: Staff, faults: Faults) -> None:
    """Faults are spread evenly over the actions, so that trouble never stops all work."""
    async with asyncio.TaskGroup() as shifts:
        shifts.create_task(staff.work())
        async with asyncio.TaskGroup() as troubles:
            for number in range(1, plan.faults + 2):
                while staff.actions * (plan.faults + 1) < number * plan.actions:
                    await asyncio.sleep(0.01)
                if number <= plan.faults:
                    troubles.create_task(faults.inject())
        staff.is_working = False


async def _settle(faults: Faults) -> None:
    """What is still unsettled after this is for the checker to report."""
    give_up = time.monotonic() + SETTLE_SECONDS
    while await faults.ask(UNSETTLED) != [(0,)] and time.monotonic() < give_up:
        await asyncio.sleep(0.5)


async def _tend(*installations: Installation, staff: Staff) -> None:
    for second in range(1, 2**31):
        await asyncio.sleep(1)
        for installation in installations:
            for process in installation.processes:
                process.supervise()
        if not second % REPORT_SECONDS:
            print(f"{second} s: {staff.actions:,} actions, {staff.refused:,} refused", flush=True)
