"""The other ends: a mail server, a partner's webhook, and the network to the payer.

Each keeps its own log of what really arrived, and misbehaves while the weather is bad.
"""

import asyncio
import random
from contextlib import AsyncExitStack, suppress
from email import message_from_bytes
from typing import Any

import aiohttp
from aiohttp import web
from aiosmtpd.smtp import SMTP

from drill.evidence import Evidence
from drill.installation import free_port

SEND_SECONDS = 2
MISHAPS = {"": 4, "refuses": 1, "hangs up": 1, "is slow": 1, "never answers": 0.3}


class Providers:
    def __init__(self, evidence: Evidence, chance: random.Random, payer_url: str) -> None:
        self.evidence, self.chance, self.payer_url = evidence, chance, payer_url
        self.mail_port, self.http_port = free_port(), free_port()
        self.storms = 0

    async def open(self, stack: AsyncExitStack) -> None:
        loop = asyncio.get_running_loop()
        self.session = await stack.enter_async_context(aiohttp.ClientSession())
        for port, protocol in (
            (self.mail_port, lambda: SMTP(self, hostname="localhost")),
            (self.http_port, web.Server(self.handle_request, access_log=None)),
        ):
            stack.callback((await loop.create_server(protocol, "127.0.0.1", port)).close)

    def mishap(self) -> str:
        return self.chance.choices(list(MISHAPS), list(MISHAPS.values()))[0] if self.storms else ""

    async def misbehave(self, mishap: str, connection: Any) -> None:
        """After the message has been taken."""
        if mishap == "is slow":
            await asyncio.sleep(self.chance.uniform(0, SEND_SECONDS))
        elif mishap == "never answers":
            await asyncio.sleep(SEND_SECONDS + 1)
        if mishap in ("hangs up", "never answers") and connection:
            connection.abort()

    async def handle_DATA(self, server: SMTP, session: object, envelope: Any) -> str:
        mishap = self.mishap()
        message_id = message_from_bytes(envelope.content)["Message-ID"]
        (to,) = envelope.rcpt_tos
        self.evidence.note("message", id=message_id, to=to, taken=mishap != "refuses")
        await self.misbehave(mishap, server.transport)
        return "550 5.2.2 Mailbox full" if mishap == "refuses" else "250 Queued"

    async def handle_request(self, request: web.BaseRequest) -> web.Response:
        body, mishap = await request.read(), self.mishap()
        if request.path == "/events":
            event = request.headers["webhook-id"]
            self.evidence.note("message", id=event, to="partner", taken=mishap != "refuses")
            response = web.Response(status=400 if mishap == "refuses" else 204)
        else:
            self.evidence.note("command", path=request.path)
            copies = {"refuses": 0, "is slow": 2}.get(mishap, 1)
            replies = await asyncio.gather(*(self.forward(request, body) for _ in range(copies)))
            response = replies[0] if replies else web.Response(status=503)
        await self.misbehave(mishap, request.transport)
        return response

    async def forward(self, request: web.BaseRequest, body: bytes) -> web.Response:
        with suppress(aiohttp.ClientError, OSError):
            url = self.payer_url + request.path
            async with self.session.post(url, data=body, headers=request.headers) as reply:
                return web.Response(status=reply.status, body=await reply.read())
        return web.Response(status=502)
