"""Building the bytes of a plain-text email.

`EmailMessage` is not used, because it takes longer than all the rest of a send, and it decodes a
subject that looks encoded, which lets that subject add headers.
"""

import re
from binascii import b2a_qp
from email.header import Header
from email.utils import formataddr, formatdate, parseaddr
from functools import cache

from deliveries.ledger.models import Delivery
from deliveries.recipients.addresses import ascii_domain

ONE_ADDRESS = re.compile(r"[\w.!#$%&'*+/=?^`{|}~-]+@[\w.-]+", re.ASCII)
LINE_BREAK = re.compile(r"\r\n?|\n")
MAX_PLAIN_HEADER = 200


def message(row: Delivery, *, sender: str) -> bytes:
    """Return the row as an email. Raise ValueError unless it has one plain address."""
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
