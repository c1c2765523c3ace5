"""Answers 503 while the database is down. It uses no thread, since all may be waiting for it."""

import asyncio
from io import BytesIO
from typing import Any

from django.core.handlers.asgi import ASGIRequest
from django.http import HttpResponse
from django.utils import translation

from deliveries.hold_api.api import responses
from deliveries.protocol.problems import ProblemError, ProblemKind
from workbench.ui import errors
from workbench.ui.live.database_monitor import monitor
from workbench.ui.middleware import protected


async def unless_down(application: Any, scope: Any, receive: Any, send: Any) -> None:
    """Pass a request to the application, or answer 503 if the database is or goes down.

    The application's own late answer is then dropped. The request may yet take effect, which is
    safe, since a form or a command that is sent again acts only once.
    """
    if monitor.is_down:
        await _refuse(scope, send)
        return
    refusing: asyncio.Task[None] | None = None

    def give_up() -> None:
        nonlocal refusing
        monitor.on_outage.discard(give_up)
        refusing = asyncio.create_task(_refuse(scope, send))

    async def send_in_time(message: Any) -> None:
        monitor.on_outage.discard(give_up)
        if not refusing:
            await send(message)

    monitor.on_outage.add(give_up)
    try:
        await application(scope, receive, send_in_time)
    finally:
        monitor.on_outage.discard(give_up)
        if refusing:
            await refusing


async def _refuse(scope: Any, send: Any) -> None:
    response = protected(_refusal(ASGIRequest(scope, BytesIO())))
    headers = [(name.encode(), value.encode()) for name, value in response.items()]
    await send({"type": "http.response.start", "status": response.status_code, "headers": headers})
    await send({"type": "http.response.body", "body": response.content})


def _refusal(request: ASGIRequest) -> HttpResponse:
    if request.path.startswith("/api/"):
        return responses.problem_response(
            ProblemError(ProblemKind.UNAVAILABLE, retry_after=errors.RETRY_SECONDS)
        )
    with translation.override(translation.get_language_from_request(request)):
        return errors.database_down(request)
