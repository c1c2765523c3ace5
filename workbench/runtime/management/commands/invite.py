from argparse import ArgumentParser
from typing import Any

from workbench.people import invitations
from workbench.runtime import command


class Command(command.Command):
    help = "Print a link with which this person can set their password, once, within three days."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("username")

    def handle(self, *, username: str, **options: Any) -> None:
        token = invitations.invite(username)
        invitations.allow_sign_in(username)
        self.stdout.write(invitations.link(token))
