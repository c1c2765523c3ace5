from argparse import ArgumentParser
from typing import Any

from django.core.management import CommandError

from workbench.authority.access import AccessContext
from workbench.authority.actors import HOST
from workbench.runtime import command
from workbench.seals import sealing
from workbench.seals.models import Seal
from workbench.ui.formats import instant


class Command(command.Command):
    help = "Seal the journal now, and print the seal. Keep it for `workbench verify --seal FILE`."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("--list", action="store_true", help="only list the seals so far")

    def handle(self, **options: Any) -> None:
        if options["list"]:
            self._list(AccessContext.of(HOST))
            return
        sealing.seal(HOST)
        if not (newest := sealing.latest()):
            raise CommandError("There is nothing genuine to seal. Run `workbench verify`.")
        self.stdout.write(sealing.seal_to_text(newest))

    def _list(self, access: AccessContext) -> None:
        self.stdout.write("Seal\tMade\tEntries\tUp to entry\tMAC")
        for seal in Seal.visible_to(access).order_by("pk").iterator():
            made = instant(seal.at, access.policy)
            self.stdout.write(f"{seal.number}\t{made}\t{seal.entries}\t{seal.through}\t{seal.mac}")
