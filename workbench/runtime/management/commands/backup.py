from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from django.conf import settings
from django.core.management import CommandError

from workbench.config import environment
from workbench.installation import installing
from workbench.runtime import command
from workbench.runtime.backups import archive, dumping, keys


class Command(command.Command):
    help = "Write the whole database to one file, while work goes on or is paused."
    needs_installation = False  # A backup is most needed just before a migration.

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument(
            "file", nargs="?", type=Path, help="or a directory, in which to make a dated file"
        )
        parser.add_argument(
            "--keys",
            dest="key_file",
            type=Path,
            metavar="KEYFILE",
            help="copy the keys to this file, which a restore on another machine needs",
        )
        parser.add_argument(
            "--replace", action="store_true", help="write over this installation's earlier backup"
        )

    def handle(
        self, *, file: Path | None, key_file: Path | None, replace: bool, **options: Any
    ) -> None:
        if not (file or key_file):
            raise CommandError("Name the file to write, or a directory for it.")
        installing.require_own_key()
        key = settings.JOURNAL_KEY
        path = file and dumping.destination(file, key=key, replace=replace)
        if key_file:
            if path and path.resolve() == key_file.resolve():
                raise CommandError("The keys need a file of their own.")
            keys.copy_to(key_file)
            self.stdout.write(f"The keys are in {key_file}. Keep it apart from the backups.")
        if not path:
            return
        dumping.dump(environment.database_url(), path, key=key)
        self.stdout.write(f"Backed up to {path}. It needs the journal key {archive.key_id(key)}.")
        if not keys.is_copied():
            self.stderr.write(
                f"That key is only in {settings.DATA_DIR}. If that is lost, no backup can be "
                "restored. Run `workbench backup --keys KEYFILE`, and keep it off this machine."
            )
