"""The demo's mail server, and the page that shows what families would have received."""

import socket
from collections.abc import Iterator
from contextlib import contextmanager
from email import message_from_bytes, policy
from mailbox import Maildir
from pathlib import Path

from aiosmtpd.controller import Controller
from aiosmtpd.handlers import Mailbox
from django.conf import settings
from django.http import HttpResponse

from deliveries.ledger.models import Delivery
from workbench.ui.requests import Request, render_page

NEWEST = 200


@contextmanager
def mail_server(maildir: Path) -> Iterator[str]:
    """Takes mail on loopback and passes none on. Yields its EMAIL_URL."""
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    server = Controller(Mailbox(maildir), "127.0.0.1", port, server_hostname="localhost")
    server.start()
    try:
        yield f"smtp://127.0.0.1:{port}"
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
