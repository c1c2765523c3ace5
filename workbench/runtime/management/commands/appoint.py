from argparse import ArgumentParser
from typing import Any

from workbench.authority.roles import Role
from workbench.people import invitations
from workbench.runtime import command


class Command(command.Command):
    help = "During a pause, give someone the release role at the state office so they can resume."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("username")
        parser.add_argument(
            "--finance", action="store_true", help="give the finance role, to reconcile a restore"
        )

    def handle(self, *, username: str, finance: bool, **options: Any) -> None:
        role = Role.FINANCE if finance else Role.RELEASE
        invitations.appoint(username, role)
        self.stdout.write(
            f"{username} holds the {role} role. If they have no password, invite them."
        )
