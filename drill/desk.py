"""A person at a browser, who writes down everything that they are told."""

import asyncio
import hashlib
import html
import random
import re
import time
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import aiohttp

from drill.evidence import Evidence

PASSWORD = "only for the length of a drill"
PATIENCE = aiohttp.ClientTimeout(total=60)
NO_ANSWER, DONE, NOT_NOW = 0, 302, 503


class Page(NamedTuple):
    status: int
    text: str = ""
    location: str = ""

    def find(self, pattern: str) -> str:
        found = re.search(pattern, self.text, re.DOTALL)
        return html.unescape(found[1]) if found else ""

    def hidden(self, name: str) -> str:
        return self.find(f'name="{name}" value="([^"]+)"')

    @property
    def records(self) -> list[int]:
        return [int(pk) for pk in re.findall(r'data-record="(\d+)"', self.text)]

    @property
    def is_paused(self) -> bool:
        return self.status == NOT_NOW and 'data-code="paused"' in self.text


@dataclass
class Form:
    code: str
    subject: int
    page: Page
    opened_at: float
    case: int = 0  # Whose agreement, review or caregiver it shows.

    @property
    def path(self) -> str:
        return f"/do/{self.code}/{self.subject}/"


class Desk:
    def __init__(
        self, username: str, urls: Sequence[str], evidence: Evidence, chance: random.Random
    ) -> None:
        self.username, self.urls, self.evidence, self.chance = username, urls, evidence, chance
        self.session = aiohttp.ClientSession(
            cookie_jar=aiohttp.CookieJar(unsafe=True), timeout=PATIENCE
        )

    async def request(self, path: str, data: dict[str, Any] | None = None) -> Page:
        """To any web process, as a load balancer would."""
        url, method = self.chance.choice(self.urls) + path, "POST" if data else "GET"
        try:
            async with self.session.request(method, url, data=data, allow_redirects=False) as r:
                page = Page(r.status, await r.text(), r.headers.get("Location", ""))
        except (aiohttp.ClientError, OSError):
            page = Page(NO_ANSWER)
        if page.status >= 500 and page.status != NOT_NOW:
            self.evidence.note("error", what=f"{method} {path} answered {page.status}")
        if page.status in (NO_ANSWER, NOT_NOW):
            await asyncio.sleep(0.1)
        return page

    async def read(self, path: str) -> Page:
        """Reloads until the page answers."""
        while (page := await self.request(path)).status in (NO_ANSWER, NOT_NOW):
            pass
        return page

    async def sign_in(self, invitation: str) -> None:
        for path, answers in (
            (invitation, {"password": PASSWORD, "again": PASSWORD}),
            ("/accounts/login/", {"login": self.username, "password": PASSWORD}),
        ):
            if csrf := (await self.read(path)).hidden("csrfmiddlewaretoken"):
                await self.request(path, {"csrfmiddlewaretoken": csrf, **answers})
        if (await self.read("/")).status != 200:
            raise RuntimeError(f"{self.username} could not sign in.")

    async def open(self, code: str, subject: int = 0) -> Form | None:
        """The form, if the page offers it."""
        page = await self.read(f"/do/{code}/{subject}/")
        return Form(code, subject, page, time.monotonic()) if page.hidden("capability") else None

    async def send(self, form: Form, presses: int = 1, /, **answers: Any) -> Page:
        """Press the button, and press it again until something definite comes back."""
        hidden = {name: form.page.hidden(name) for name in ("capability", "csrfmiddlewaretoken")}
        sent_at, told = time.monotonic(), list[Page]()
        while not told or (told[-1].status in (NO_ANSWER, NOT_NOW) and not told[-1].is_paused):
            pressed = (self.request(form.path, hidden | answers) for _ in range(presses))
            told += sorted(await asyncio.gather(*pressed), key=lambda page: page.status == DONE)
        self.evidence.note(
            "action",
            person=self.username,
            code=form.code,
            subject=form.subject,
            case=form.case,
            token=hashlib.sha256(hidden["capability"].encode()).hexdigest(),
            opened_at=form.opened_at,
            sent_at=sent_at,
            told=[(page.status, page.location) for page in told],
        )
        return told[-1]

    async def do(self, code: str, subject: int = 0, /, **answers: Any) -> Page:
        """For setting up, when nothing should refuse it."""
        form = await self.open(code, subject)
        if not form or (page := await self.send(form, **answers)).status != DONE:
            raise RuntimeError(f"{self.username} could not take {code} on {subject}.")
        return await self.read(page.location)
