"""Runs the API's requests on threads of its own, so that a busy partner cannot starve the pages.

Its bodies are small, so each crosses to a thread once and whole. Streaming them, as for pages,
would cross four times, and would let a partner that sends slowly hold a thread.
"""

import asyncio
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from io import BytesIO
from typing import Any

from a2wsgi.wsgi import build_environ

from deliveries.protocol.schemas import MAX_BODY_BYTES


class BufferedWsgiApp:
    """An ASGI app that reads a whole request, and then calls a WSGI handler on a thread."""

    def __init__(self, handler: Any, *, threads: int) -> None:
        self.handler, self.threads = handler, ThreadPoolExecutor(threads, "API")

    async def __call__(self, scope: Any, receive: Any, send: Any) -> None:
        body: Any = BytesIO()
        environ = build_environ(scope, body)
        # What is too large is refused from its length, or from its first bytes past the limit.
        has_more = int(environ.get("CONTENT_LENGTH") or 0) <= MAX_BODY_BYTES
        while has_more and body.tell() <= MAX_BODY_BYTES:
            if (message := await receive())["type"] == "http.disconnect":
                return
            body.write(message["body"])
            has_more = message["more_body"]
        body.seek(0)
        loop = asyncio.get_running_loop()
        for message in await loop.run_in_executor(self.threads, self.call_handler, environ):
            await send(message)

    def call_handler(self, environ: Any) -> list[dict[str, Any]]:
        start: dict[str, Any] = {"type": "http.response.start"}

        def start_response(status: str, headers: list[tuple[str, str]]) -> None:
            start["status"] = int(status[:3])
            start["headers"] = [(k.encode("latin-1"), v.encode("latin-1")) for k, v in headers]

        with closing(self.handler(environ, start_response)) as response:
            return [start, {"type": "http.response.body", "body": b"".join(response)}]
