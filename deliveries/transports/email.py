"""SMTP, driven step by step so that a safe failure can be told from an ambiguous one."""

import asyncio
import re
import socket
import ssl
from binascii import b2a_qp
from contextlib import suppress
from email.header import Header
from email.utils import formataddr, formatdate, parseaddr
from functools import cache, cached_property

from aiosmtplib import SMTP, SMTPAuthenticationError, SMTPException, SMTPResponseException
from django.conf import settings
from django.utils.translation import gettext_noop

from deliveries.codes import ChannelName, DeliveryState
from deliveries.ledger.models import Delivery
from deliveries.recipients.addresses import ascii_domain
from deliveries.transports.contract import (
    CONNECT_SECONDS,
    ProviderQueue,
    SendResult,
    Unreachable,
    storable,
    unsendable,
    with_code,
)

QUIT_SECONDS = 1
START_OF_BODY = 354
# Enhanced status codes (RFC 3463) for a bad destination or mailbox; x.1.7 and x.1.8 are ours.
MAILBOX_ERROR = re.compile(r"[45]\.(1\.([0-6]|10)|2\.\d+)\b")
SENDER_ERROR = re.compile(r"^[45]\.\d+\.\d+|relay|authenticat|sender", re.IGNORECASE)
ONE_ADDRESS = re.compile(r"[\w.!#$%&'*+/=?^`{|}~-]+@[\w.-]+", re.ASCII)
LINE_BREAK = re.compile(r"\r\n?|\n")
MAX_PLAIN_HEADER = 200


class Email:
    def __init__(self) -> None:
        self.queue = ProviderQueue(ChannelName.EMAIL, per_second=settings.EMAIL_PER_SECOND)
        self.is_configured = bool(settings.EMAIL_HOST)
        self.identity = ""

    @cached_property
    def tls(self) -> ssl.SSLContext:
        return ssl.create_default_context()

    def connection(self) -> "EmailConnection":
        return EmailConnection(self)


class EmailConnection:
    def __init__(self, transport: Email) -> None:
        self.transport = transport
        self.client = SMTP(local_hostname=socket.gethostname(), timeout=None)
        self.mail_from = b"FROM:<%s>" % _sender().encode()
        self.has_sender = False

    @property
    def is_ready(self) -> bool:
        return self.has_sender and self.client.is_connected

    async def get_ready(self) -> None:
        """Connect and send MAIL FROM, by when a server has judged our account and address."""
        if not self.transport.is_configured:
            raise Unreachable("EMAIL_URL names no mail server.")
        try:
            async with asyncio.timeout(CONNECT_SECONDS):
                if not self.client.is_connected:
                    await self._connect()
                await self._command(b"MAIL", self.mail_from)
        except (SMTPException, OSError, ValueError) as error:
            self.client.close()
            raise Unreachable(_describe(error)) from None
        self.has_sender = True

    async def send(self, row: Delivery, *, deadline: float) -> SendResult:
        try:
            message = build_message(row, sender=settings.DEFAULT_FROM_EMAIL)
        except ValueError as error:
            return unsendable(_describe(error))
        self.has_sender = is_addressed = may_have_gone = False
        try:
            async with asyncio.timeout_at(deadline):
                await self._command(b"RCPT", b"TO:<%s>" % mailbox(row.address).encode())
                is_addressed = True
                code, text = await self.client.execute_command(b"DATA")
                if code != START_OF_BODY or not (protocol := self.client.protocol):
                    raise SMTPResponseException(code, text)
                if asyncio.get_running_loop().time() >= deadline:
                    raise TimeoutError
                may_have_gone = True
                protocol.write(message.replace(b"\n.", b"\n..") + b".\r\n")
                receipt = _accepted(*await protocol.read_response())
        except (SMTPException, OSError) as error:
            self.client.close()
            # RFC 5321, 4.2.5: after a 4xx or 5xx to the closing dot, the server must not deliver.
            if isinstance(error, SMTPResponseException) and 400 <= error.code < 600:
                is_recipient_failure = _is_recipient_failure(error, is_addressed=is_addressed)
                return SendResult(DeliveryState.REFUSED, _describe(error), is_recipient_failure)
            return SendResult(
                DeliveryState.UNKNOWN if may_have_gone else DeliveryState.REFUSED, _describe(error)
            )
        return SendResult(DeliveryState.DELIVERED, storable(receipt, settings.EMAIL_HOST_PASSWORD))

    async def close(self) -> None:
        with suppress(SMTPException, OSError):
            await self.client.quit(timeout=QUIT_SECONDS)
        self.client.close()

    async def _connect(self) -> None:
        is_optional = not (settings.EMAIL_USE_TLS or settings.EMAIL_USE_SSL)
        await self.client.connect(
            hostname=settings.EMAIL_HOST,
            port=settings.EMAIL_PORT,
            username=settings.EMAIL_HOST_USER or None,
            password=settings.EMAIL_HOST_PASSWORD or None,
            use_tls=settings.EMAIL_USE_SSL,
            # None takes STARTTLS if it is offered. It is verified all the same.
            start_tls=None
            if is_optional and not settings.EMAIL_IS_LOCAL
            else settings.EMAIL_USE_TLS,
            tls_context=self.transport.tls,
        )
        if self.client.is_ehlo_or_helo_needed:
            await self.client.ehlo()
        privacy = "verified TLS" if self.client.get_transport_info("sslcontext") else "no TLS"
        self.transport.identity = (
            f"{settings.EMAIL_HOST}:{settings.EMAIL_PORT} takes mail from {_sender()} ({privacy})."
        )

    async def _command(self, *words: bytes) -> None:
        _accepted(*await self.client.execute_command(*words))


def _accepted(code: int, text: str) -> str:
    if not 200 <= code < 300:
        raise SMTPResponseException(code, text)
    return with_code(code, text)


def _sender() -> str:
    return mailbox(parseaddr(settings.DEFAULT_FROM_EMAIL)[1])


def _is_recipient_failure(refusal: SMTPResponseException, *, is_addressed: bool) -> bool:
    if MAILBOX_ERROR.match(refusal.message):
        return True
    return not is_addressed and refusal.code >= 550 and not SENDER_ERROR.search(refusal.message)


def _describe(error: Exception) -> str:
    if isinstance(error, SMTPAuthenticationError):
        return f"{error.code} The mail server refused the user name or password."
    text = str(error)
    if isinstance(error, SMTPResponseException):
        text = with_code(error.code, error.message)
    return storable(
        text or gettext_noop("The mail server did not answer in time."),
        settings.EMAIL_HOST_PASSWORD,
    )


def build_message(row: Delivery, *, sender: str) -> bytes:
    """Return the row as a plain-text email. Raise ValueError unless it has one plain address.

    `EmailMessage` is not used, because it takes longer than all the rest of a send, and it decodes
    a subject that looks encoded, which lets that subject add headers.
    """
    head = (
        f"From: {_from(sender)}\r\n"
        f"To: {mailbox(row.address)}\r\n"
        f"Subject: {_header_text(row.subject)}\r\n"
        f"Date: {formatdate(usegmt=True).replace('GMT', '+0000')}\r\n"
        f"Message-ID: {row.message_id}\r\n"
        f"Content-Language: {_header_text(row.language.replace('_', '-'))}\r\n"
        "Auto-Submitted: auto-generated\r\n"
        "MIME-Version: 1.0\r\n"
        "Content-Type: text/plain; charset=utf-8\r\n"
        "Content-Transfer-Encoding: quoted-printable\r\n\r\n"
    )
    body = LINE_BREAK.sub("\r\n", row.body).removesuffix("\r\n") + "\r\n"
    return head.encode("ascii") + b2a_qp(body.encode())


def mailbox(address: str) -> str:
    """Return the address in ASCII. Raise ValueError unless it is one plain address."""
    name, _, domain = address.rpartition("@")
    if not ONE_ADDRESS.fullmatch(plain := f"{name}@{ascii_domain(domain)}"):
        raise ValueError("This is not one plain email address.")
    return plain


@cache
def _from(sender: str) -> str:
    name, address = parseaddr(sender)
    return formataddr((name, mailbox(address)))


def _header_text(text: str) -> str:
    """Return the text on one line, encoded unless it is short and plain ASCII."""
    text = " ".join(text.split())
    is_plain = text.isascii() and text.isprintable() and "=?" not in text
    if is_plain and len(text) <= MAX_PLAIN_HEADER:
        return text
    return Header(text, "utf-8", header_name="Subject").encode(linesep="\r\n")
