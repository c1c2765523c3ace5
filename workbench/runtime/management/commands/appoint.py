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
        instead = parser.add_mutually_exclusive_group()
        for role in (Role.FINANCE, Role.ADMINISTRATOR):
            instead.add_argument(
                f"--{role}",
                action="store_const",
                const=role,
                dest="role",
                help=f"give the {role} role instead, to reconcile a restore",
            )
        parser.set_defaults(role=Role.RELEASE)

    def handle(self, *, username: str, role: Role, **options: Any) -> None:
        if role != Role.RELEASE and not Restore.under_way():
            raise CommandError(
                f"No restore is being reconciled, so only an administrator gives the {role} role."
            )
        is_new = not people_by_username().get(username)
        invitations.appoint(username, role)
        invitations.allow_sign_in(username)
        if is_new:  # The username may have been mistyped.
            self.stdout.write(f"Nobody was called {username}, so that account was made.")
        self.stdout.write(
            f"{username} holds the {role} role at the state office. If they have no password, "
            f"run `workbench invite {username}`."
        )
