"""100 people at work at once, through one real web process, with a worker beside it.

Each is in another county, and goes round the same few pages and submits a review, with about three
seconds between requests. That is several times as fast as people work.
"""

import asyncio
import time
from collections import defaultdict
from collections.abc import Iterator
from datetime import date
from random import Random

import aiohttp

from benchmarks import agency
from benchmarks.results import Result, at_most, timed
from benchmarks.scale import scaled
from benchmarks.visitor import CSRF, Visitor, capability_in
from reviews.agreements.models import Review
from reviews.casework.queries import OPEN
from workbench.authority.access import AccessContext
from workbench.authority.actors import HOST
from workbench.authority.models import Person

SIZE = ("normal", "large")
MOST_GROWTH = 1.5
PEOPLE, LAPS, PAUSE_SECONDS = scaled((100, 2, 3.0), trial=(5, 1, 0.3))
MOST_MEGABYTES = 150


class Clerk:
    def __init__(self, person: Person, times: dict[str, list[float]]) -> None:
        cookies = Visitor(person.username).requests.cookies
        self.cookie = "; ".join(f"{name}={morsel.value}" for name, morsel in cookies.items())
        own = Review.objects.filter(
            OPEN,
            kind="renewal",
            stage="to_do",
            agreement__status="active",
            agreement__case__owner=person,
        )
        self.reviews = list(own.values_list("pk", "agreement__case")[:LAPS])
        self.times, self.random = times, Random(person.pk)

    async def work(self, port: int, today: date) -> None:
        async with aiohttp.ClientSession(
            f"http://127.0.0.1:{port}", headers={"Cookie": self.cookie}
        ) as self.session:
            for review, case in self.reviews:
                await self.ask("home", "/")
                await self.ask("queue", "/reviews/")
                await self.ask("search", f"/agreements/?q={10_001 + review % 300}")
                await self.ask("agreement", f"/agreements/{case}/")
                page = await self.ask("review", f"/reviews/{review}/")
                answers = {
                    "csrfmiddlewaretoken": CSRF,
                    "capability": capability_in(page),
                    "outcome": "continued",
                    "completed_on": str(today),
                }
                await self.ask("submit", f"/do/review.submit/{review}/", answers)

    async def ask(self, name: str, url: str, answers: dict[str, str] | None = None) -> str:
        await asyncio.sleep(self.random.uniform(0, 2 * PAUSE_SECONDS))
        method, expected = ("POST", 302) if answers else ("GET", 200)
        start = time.perf_counter()
        async with self.session.request(method, url, data=answers, allow_redirects=False) as reply:
            page = await reply.text()
        self.times[name if reply.status == expected else "failed"].append(
            (time.perf_counter() - start) * 1000
        )
        return page


def measure() -> Iterator[Result]:
    times: dict[str, list[float]] = defaultdict(list)
    people = Person.objects.filter(username__endswith=".2", is_active=True).order_by("pk")
    clerks = [Clerk(person, times) for person in people[:PEOPLE]]
    port, today = agency.free_port(), AccessContext.of(HOST).today

    async def work_together() -> None:
        await asyncio.gather(*(clerk.work(port, today) for clerk in clerks))

    with agency.running("web", "--port", str(port)) as web, agency.running("worker") as worker:
        agency.wait_until(lambda: agency.answers(port), "the web process serves")
        asyncio.run(work_together())
        memory = {
            "web": agency.peak_megabytes(web.pid),
            "worker": agency.peak_megabytes(worker.pid),
        }
    yield at_most("requests that failed", len(times.pop("failed", [])), "requests", 0)
    note = f"{sum(bool(clerk.reviews) for clerk in clerks)} people"
    for name, each in times.items():
        yield timed(name, each, f"{len(each)} requests by {note}")
    for name, megabytes in memory.items():
        yield at_most(f"peak memory of the {name} process", megabytes, "MB", MOST_MEGABYTES)
