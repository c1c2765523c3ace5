from argparse import ArgumentParser
from typing import Any

from django.core.management import CommandError

from workbench.accounts.actions import reset_by_host
from workbench.runtime import command


class Command(command.Command):
    help = "Remove a lost second factor, when no administrator can. It works during a pause."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("username")
        parser.add_argument("--reason", required=True, help="for the journal")

    def handle(self, *, username: str, reason: str, **options: Any) -> None:
        if not reason.strip():
            raise CommandError("Give a reason.")
        self.stdout.write(reset_by_host(username, reason=reason.strip()).message)
