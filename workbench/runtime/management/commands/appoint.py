from argparse import ArgumentParser
from typing import Any

from django.core.management import CommandError

from cutover.restore.models import Restore
from workbench.authority.roles import Role
from workbench.people import invitations
from workbench.people.queries import people_by_username
from workbench.runtime import command


class Command(command.Command):
    help = "During a pause, give someone the release role at the state office so they can resume."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("username")
        parser.add_argument(
            "--finance", action="store_true", help="give the finance role, to reconcile a restore"
        )

    def handle(self, *, username: str, finance: bool, **options: Any) -> None:
        if finance and not Restore.under_way():
            raise CommandError(
                "No restore is being reconciled, so only an administrator gives the finance role."
            )
        role = Role.FINANCE if finance else Role.RELEASE
        is_new = not people_by_username().get(username)
        invitations.appoint(username, role)
        if is_new:  # It may be a slip of the finger.
            self.stdout.write(f"Nobody was called {username}, so that account was made.")
        self.stdout.write(
            f"{username} holds the {role} role at the state office. If they have no password, "
            f"run `workbench invite {username}`."
        )
