"""Telegram's Bot API. The token is in every URL, so no URL is logged or stored."""

import asyncio
import re
from typing import Any

import orjson
from django.conf import settings
from django.utils.translation import gettext_noop
from pydantic import BaseModel, ValidationError

from deliveries.codes import ChannelName, DeliveryState
from deliveries.ledger.models import Delivery
from deliveries.notices import as_one_text, excess_length
from deliveries.transports.contract import (
    CONNECT_SECONDS,
    ProviderQueue,
    SendResult,
    Unreachable,
    storable,
    unsendable,
    with_code,
)
from deliveries.transports.http import Host, HttpConnection, Reply

ADDRESS = re.compile(r"(-?[0-9]+)(?:/([0-9]+))?")
MOVED = re.compile(r"The chat has moved to (-?[0-9]+)\.$")
CHAT_ERRORS, BOT_ERRORS = (400, 403), (401, 404, 429)


class Parameters(BaseModel):
    retry_after: float = 0
    migrate_to_chat_id: int = 0


class ApiResult(BaseModel):
    message_id: int | None = None
    username: str = ""


class ApiResponse(BaseModel):
    ok: bool
    result: ApiResult = ApiResult()
    error_code: int = 0
    description: str = ""
    parameters: Parameters = Parameters()


class Telegram:
    def __init__(self) -> None:
        self.queue = ProviderQueue(ChannelName.TELEGRAM, per_second=settings.TELEGRAM_PER_SECOND)
        self.is_configured = bool(settings.TELEGRAM_TOKEN)
        self.host = Host(f"{settings.TELEGRAM_URL.rstrip('/')}/bot{settings.TELEGRAM_TOKEN}")
        self.send_url = self.host.url / "sendMessage"
        self.identity = ""  # Forgotten after any failure, so that the token is tried afresh.

    def connection(self) -> "TelegramConnection":
        return TelegramConnection(self)


class TelegramConnection(HttpConnection):
    def __init__(self, bot: Telegram) -> None:
        super().__init__(bot.host)
        self.bot = bot

    @property
    def is_ready(self) -> bool:
        return super().is_ready and bool(self.bot.identity)

    async def get_ready(self) -> None:
        if not self.bot.is_configured:
            raise Unreachable("WORKBENCH_TELEGRAM_TOKEN is not set.")
        if not self.bot.identity:
            self.bot.identity = f"The bot @{await self._username()} answers at {self.host}."
        await super().get_ready()

    async def send(self, row: Delivery, *, deadline: float) -> SendResult:
        text = as_one_text(row.subject, row.body)
        if not (address := ADDRESS.fullmatch(row.address)):
            return unsendable(gettext_noop("This is not the number of a chat."))
        if excess_length(ChannelName.TELEGRAM, row.subject, row.body):
            return unsendable(gettext_noop("The text is too long for Telegram."))
        message: dict[str, Any] = {"chat_id": int(address[1]), "text": text}
        if address[2]:
            message["message_thread_id"] = int(address[2])
        reply = await self.post(self.bot.send_url, orjson.dumps(message), deadline=deadline)
        result = reply if isinstance(reply, SendResult) else read(reply)
        if result.is_provider_failure:
            self.bot.identity = ""
        return result

    async def _username(self) -> str:
        deadline = asyncio.get_running_loop().time() + CONNECT_SECONDS
        reply = await self.post(self.host.url / "getMe", b"{}", deadline=deadline)
        if isinstance(reply, SendResult):
            raise Unreachable(reply.reply)
        if not (answer := _parse(reply)) or not answer.ok:
            raise Unreachable(read(reply).reply)
        return _without_token(answer.result.username)


def read(reply: Reply) -> SendResult:
    """Return what a reply means. Only a well-formed refusal proves that nothing was sent."""
    if not (answer := _parse(reply)):
        return SendResult(DeliveryState.UNKNOWN, f"{reply}: the reply could not be read.")
    if answer.ok and reply.status == 200 and answer.result.message_id is not None:
        return SendResult(DeliveryState.DELIVERED, f"Telegram message {answer.result.message_id}")
    text = _without_token(
        with_code(reply.status, answer.description or gettext_noop("The reply names no message."))
    )
    is_well_formed = not answer.ok and answer.error_code == reply.status
    # A bot that is logged out answers so to calls in progress too, which may have gone.
    is_refusal = reply.status in CHAT_ERRORS + BOT_ERRORS and "logged out" not in text.lower()
    if not (is_well_formed and is_refusal):
        return SendResult(DeliveryState.UNKNOWN, text, retry_after=answer.parameters.retry_after)
    if moved := answer.parameters.migrate_to_chat_id:
        text += f". The chat has moved to {moved}."
    return SendResult(
        DeliveryState.REFUSED, text, reply.status in CHAT_ERRORS, answer.parameters.retry_after
    )


def moved_to(reply: str) -> str:
    """Return the new address that a refusal named. A person must confirm it before use."""
    return found[1] if (found := MOVED.search(reply)) else ""


def _parse(reply: Reply) -> ApiResponse | None:
    try:
        return ApiResponse.model_validate_json(reply.body, strict=True)
    except ValidationError:
        return None


def _without_token(text: str) -> str:
    return storable(text, settings.TELEGRAM_TOKEN.partition(":")[2])
