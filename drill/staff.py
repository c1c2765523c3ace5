"""Simulated staff. They double-click, dawdle, and get in each other's way."""

import asyncio
import random
from collections.abc import Mapping
from datetime import timedelta
from itertools import count
from typing import Any

from drill.agency import MONTHS_TO_PAY, today
from drill.desk import DONE, Desk, Form

SUPERVISORS = ("supervisor", "supervisor2")
# How often a colleague changes the same case while a form is open, or sends the same form.
MEDDLING, RACING, DOUBLE_CLICK = 0.12, 0.1, 0.1


class Staff:
    def __init__(self, desks: Mapping[str, Desk], chance: random.Random) -> None:
        self.desks, self.chance = desks, chance
        self.numbers = count()
        self.actions = self.refused = 0
        self.is_working = True

    async def work(self) -> None:
        month = today()
        shifts = [self.shift(["caseworker"], "/reviews/?tab=mine", "review.submit") for _ in "123"]
        for name in SUPERVISORS:
            shifts.append(self.shift([name], "/reviews/?tab=approval", "review.approve"))
        shifts.append(self.shift(SUPERVISORS, "/reviews/?tab=approval", "review.return", 0.3))
        suspended = "/agreements/?tab=suspended"
        shifts.append(self.shift(SUPERVISORS, suspended, "agreement.reinstate", 0.1))
        for _ in range(MONTHS_TO_PAY):
            month = month.replace(day=1) - timedelta(days=1)
            due = f"/payments/{month:%Y-%m}/?tab=due"
            shifts.append(self.shift(["finance"], due, "payment.release", 0.3))
        await asyncio.gather(*shifts)

    async def shift(
        self, people: list[str] | tuple[str, ...], queue: str, code: str, rest: float = 0
    ) -> None:
        while self.is_working:
            desk = self.desks[self.chance.choice(people)]
            records = (await desk.read(queue)).records
            taken = 0
            for subject in self.chance.sample(records, min(len(records), 12)):
                if self.is_working and await self.take(desk, code, subject):
                    taken += 1
                    await asyncio.sleep(rest)
            if not taken:
                await asyncio.sleep(0.5)

    async def take(self, desk: Desk, code: str, subject: int) -> bool:
        if not (form := await desk.open(code, subject)):
            return False
        form.case = int(form.page.find(r'href="/agreements/(\d+)/"') or 0)
        others, luck = [], self.chance.random()
        if luck < MEDDLING and form.case:
            others.append(asyncio.create_task(self.meddle(form)))
            await asyncio.wait(others, timeout=self.chance.expovariate(10))
        elif luck < MEDDLING + RACING:
            rival = self.a_supervisor() if desk.username in SUPERVISORS else desk
            if copy := await rival.open(code, subject):
                copy.case = form.case
                others.append(asyncio.create_task(self.send(rival, copy)))
        await asyncio.gather(self.send(desk, form), *others)
        return True

    async def meddle(self, shown: Form) -> None:
        desk = self.a_supervisor()
        code = self.chance.choice(["agreement.amend", "agreement.suspend", "recipient.change"])
        caregiver = int(shown.page.find(r'href="/recipients/(\d+)/"') or 0)
        if form := await desk.open(code, caregiver if code == "recipient.change" else shown.case):
            form.case = shown.case
            await self.send(desk, form)

    async def send(self, desk: Desk, form: Form) -> None:
        presses = 1 + (self.chance.random() < DOUBLE_CLICK)
        told = await desk.send(form, presses, **self.answers(form.code))
        self.actions += 1
        self.refused += told.status != DONE

    def a_supervisor(self) -> Desk:
        return self.desks[self.chance.choice(SUPERVISORS)]

    def answers(self, code: str) -> dict[str, Any]:
        """No two are alike, so that none can pass for a repeat of another."""
        number, day = next(self.numbers), str(today())
        note = {"note": f"Drill action {number}.", "on": day}
        earlier = str(today() - timedelta(days=self.chance.randrange(60)))
        return note | {
            "review.submit": {"outcome": "continued", "completed_on": day},
            "review.return": {"reason": note["note"]},
            "agreement.suspend": {"reason": "eligibility_in_question"},
            "agreement.amend": {"monthly_amount": str(901 + number % 997), "on": earlier},
            "recipient.change": {
                **{"channel": "email", "address": f"moved{number}@example.org"},
                **{"consent": "on", "language": "en", "reissue": "on"},
            },
        }.get(code, {})
