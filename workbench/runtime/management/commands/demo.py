import json
import os
from argparse import ArgumentParser
from typing import Any

from django.conf import settings

from workbench.demo import payer
from workbench.demo.caseload import CAST, SIZES
from workbench.demo.mailbox import SENDER, PostOffice, mail_server
from workbench.runtime import command, demo, private_files, serving


class Command(command.Command):
    help = "Serve a synthetic agency, with its own mail server and payer. It keeps what you do."
    needs_installation = False

    def add_arguments(self, parser: ArgumentParser) -> None:
        serving.add_port(parser)
        parser.add_argument("--size", choices=list(SIZES), help="of a new demo (small)")

    def handle(self, *, port: int, size: str | None, **options: Any) -> None:
        serving.listen(serving.LOOPBACK, port).close()
        details_file, maildir = settings.DATA_DIR / "demo.json", settings.DATA_DIR / "mail"
        password = demo.prepare(size, maildir)
        url, users = serving.local_url(serving.LOOPBACK, port), [username for username, *_ in CAST]
        details_file.unlink(missing_ok=True)

        def announce() -> None:
            # It holds the password, and a script that waits for it must find it whole.
            details = {"url": url, "password": password, "users": users}
            private_files.write(details_file, json.dumps(details))
            print(
                f"\n  Open       {url}/\n  Sign in as supervisor\n  Password   {password}\n\n"
                f"The same password serves for: {', '.join(users)}.\n"
                f"To start afresh, stop it and delete {settings.DATA_DIR}. Ctrl-C stops it.",
                flush=True,
            )

        with mail_server(PostOffice(maildir)) as mail_port:
            os.environ.update(
                EMAIL_URL=f"smtp://{serving.LOOPBACK}:{mail_port}",
                WORKBENCH_URL=url,
                WORKBENCH_FROM_EMAIL=SENDER,
                WORKBENCH_DEMO_MAILBOX=str(maildir),
                **payer.variables(url),
            )
            try:
                serving.serve(serving.LOOPBACK, port, announce=announce)
            finally:
                details_file.unlink(missing_ok=True)
