"""A row as the bytes of one plain-text email."""

import re
from binascii import b2a_qp
from email.header import Header
from email.utils import formataddr, formatdate, parseaddr
from functools import cache

from django.utils.encoding import punycode

from deliveries.ledger.models import Delivery

ONE_ADDRESS = re.compile(r"[\w.!#$%&'*+/=?^`{|}~-]+@[\w.-]+", re.ASCII)
LINE_BREAK = re.compile(r"\r\n?|\n")
LONGEST_PLAIN_HEADER = 200


def message(row: Delivery, *, sender: str) -> bytes:
    """Not EmailMessage, which decodes a subject that looks encoded and costs most of a send."""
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
    name, _, domain = address.rpartition("@")
    if not ONE_ADDRESS.fullmatch(plain := f"{name}@{punycode(domain)}"):
        raise ValueError("This is not one plain email address.")
    return plain


@cache
def _from(sender: str) -> str:
    name, address = parseaddr(sender)
    return formataddr((name, mailbox(address)))


def _header_text(text: str) -> str:
    text = " ".join(text.split())
    is_plain = text.isascii() and text.isprintable() and "=?" not in text
    if is_plain and len(text) <= LONGEST_PLAIN_HEADER:
        return text
    return Header(text, "utf-8", header_name="Subject").encode(linesep="\r\n")
