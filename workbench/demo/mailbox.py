"""The demo's mail server, and the page that shows what families would have received."""

import socket
from collections.abc import Iterator
from contextlib import contextmanager
from email import message_from_bytes, policy
from mailbox import Maildir
from pathlib import Path
from typing import Literal

from aiosmtpd.controller import Controller
from aiosmtpd.smtp import SMTP, Envelope, Session
from django.conf import settings
from django.http import HttpResponse

from deliveries.ledger.models import Delivery
from workbench.ui.requests import Request, render_page

LOOPBACK = "127.0.0.1"
SENDER = "Demo Agency <notices@example.org>"
NEWEST = 200


class PostOffice:
    """Keeps each message that it is given, and passes none on."""

    # The next message is refused, or is kept with no reply, so that its sender is left in doubt.
    next_fault: Literal["bounce", "hang up", ""] = ""

    def __init__(self, maildir: Path) -> None:
        self.box = Maildir(maildir)

    async def handle_DATA(self, server: SMTP, session: Session, envelope: Envelope) -> str:
        fault, self.next_fault = self.next_fault, ""
        if fault == "bounce":
            return "550 5.1.1 There is no such mailbox."
        self.box.add((envelope.original_content or b"").replace(b"\r\n", b"\n"))
        if fault and server.transport:
            server.transport.close()
        return "250 OK"


@contextmanager
def mail_server(post_office: PostOffice) -> Iterator[int]:
    """Take mail on loopback, and yield the port."""
    with socket.create_server((LOOPBACK, 0)) as probe:
        port = probe.getsockname()[1]
    server = Controller(post_office, LOOPBACK, port, server_hostname="localhost")
    server.start()
    try:
        yield port
    finally:
        server.stop()


def mailbox(request: Request) -> HttpResponse:
    box = Maildir(settings.DEMO_MAILBOX)
    # A Maildir's keys begin with the time of arrival.
    received = [
        message_from_bytes(box.get_bytes(key), policy=policy.default)
        for key in sorted(box.keys(), reverse=True)[:NEWEST]
    ]
    ids = [str(mail["Message-ID"]).strip() for mail in received]
    theirs = Delivery.visible_to(request.access).filter(message_id__in=ids)
    rows = {row.message_id: row for row in theirs}
    mails = [
        {
            "delivery": rows[id_],
            "to": mail["To"],
            "subject": mail["Subject"],
            "body": mail.get_content(),
        }
        for id_, mail in zip(ids, received, strict=True)
        if id_ in rows
    ]
    mails.sort(key=lambda mail: -mail["delivery"].pk)
    return render_page(request, "demo/mailbox.html", {"mails": mails})
