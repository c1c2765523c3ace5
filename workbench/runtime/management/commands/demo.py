import json
import os
import secrets
from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from django.conf import settings
from django.core.management import CommandError
from django.test import override_settings

from workbench.authority import policy
from workbench.authority.actors import HOST
from workbench.demo import payer, schema
from workbench.demo.caseload import CAST, SIZES
from workbench.demo.mailbox import mail_server
from workbench.demo.seeding import seed
from workbench.installation import installing, readiness
from workbench.runtime import command, serving
from workbench.runtime.progress import bars
from workbench.seals import sealing


class Command(command.Command):
    help = "Serve a synthetic agency, with its own mail server and payer. It keeps what you do."
    needs_installation = False

    def add_arguments(self, parser: ArgumentParser) -> None:
        serving.add_port(parser)
        parser.add_argument("--size", choices=list(SIZES), help="of a new demo (small)")

    def handle(self, *, port: int, size: str | None, **options: Any) -> None:
        serving.listen(serving.LOOPBACK, port).close()
        password = self.prepare(size)
        url, users = serving.local_url(serving.LOOPBACK, port), [username for username, *_ in CAST]
        card, maildir = settings.DATA_DIR / "demo.json", settings.DATA_DIR / "mail"
        card.unlink(missing_ok=True)

        def announce() -> None:
            _write_privately(card, {"url": url, "password": password, "users": users})
            print(
                f"\n  Open       {url}/\n  Sign in as supervisor\n  Password   {password}\n\n"
                f"The same password serves for: {', '.join(users)}.\n"
                f"To start afresh, stop it and delete {settings.DATA_DIR}. Ctrl-C stops it.",
                flush=True,
            )

        with mail_server(maildir) as email_url:
            os.environ.update(
                EMAIL_URL=email_url,
                WORKBENCH_URL=url,
                WORKBENCH_FROM_EMAIL="Demo Agency <notices@example.org>",
                WORKBENCH_DEMO_MAILBOX=str(maildir),
                **payer.variables(url),
            )
            try:
                serving.serve(serving.LOOPBACK, port, announce=announce)
            finally:
                card.unlink(missing_ok=True)

    def prepare(self, size: str | None) -> str:
        """Make the demo if it is new, and give its password."""
        where, made = settings.DATA_DIR, settings.DATA_DIR / "demo-made.json"
        if existing := readiness.existing():
            if not existing.is_demo:
                raise CommandError(
                    f"The database of {where} holds a real installation, so the demo will not "
                    "touch it. Set WORKBENCH_DATA to another directory, and unset DATABASE_URL."
                )
            facts = json.loads(made.read_text()) if made.exists() else None
            if facts is None or size not in (None, facts["size"]):
                raise CommandError(
                    f"The demo in {where} is unfinished or of another size. Delete it first."
                )
            readiness.require_own_key(existing)
            installing.upgrade()
            return str(facts["password"])
        if os.environ.get("DATABASE_URL") and readiness.has_foreign_tables():
            raise CommandError(
                "DATABASE_URL names a database that is in use, so the demo will not touch it. "
                "Unset DATABASE_URL."
            )
        print("Making a synthetic agency…", flush=True)
        size, password = size or "small", secrets.token_urlsafe(12)
        schema.create()
        text = policy.default_text(time_zone="America/New_York", currency="USD")
        installing.install(text, is_demo=True)
        # The host's own payer, if it has one, is left alone.
        with override_settings(PAYER=None), bars() as bar:
            task = bar.add_task("Agreements")
            seed(
                SIZES[size],
                password=password,
                progress=lambda done, total: bar.update(task, completed=done, total=total),
            )
        payer.seed()
        sealing.seal(HOST)
        where.mkdir(mode=0o700, parents=True, exist_ok=True)
        _write_privately(made, {"size": size, "password": password})
        return password


def _write_privately(path: Path, facts: dict[str, Any]) -> None:
    """It holds the password, and a script that waits for it must find it whole."""
    draft = path.with_suffix(".tmp")
    draft.touch(mode=0o600)
    draft.write_text(json.dumps(facts))
    draft.replace(path)
