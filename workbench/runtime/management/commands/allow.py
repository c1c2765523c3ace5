from argparse import ArgumentParser
from typing import Any

from django.core.management import CommandError

from cutover.restore.models import Restore
from workbench.people import invitations, rules
from workbench.runtime import command
from workbench.runtime.backups.restoring import describe_access


class Command(command.Command):
    help = "After a restore, let people sign in before access is confirmed. It gives no role."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument(
            "usernames", nargs="*", metavar="username", help="with none, it only says who can"
        )

    def handle(self, *, usernames: list[str], **options: Any) -> None:
        if not (rules.sign_in_is_limited() and (restore := Restore.under_way())):
            raise CommandError("No restore's access awaits confirmation, so all staff can sign in.")
        invitations.allow_sign_in(*usernames)
        self.stdout.write("\n".join(describe_access(restore)))
