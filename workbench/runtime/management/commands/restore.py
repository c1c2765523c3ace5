from argparse import ArgumentParser, ArgumentTypeError
from contextlib import suppress
from datetime import UTC, datetime
from functools import partial
from pathlib import Path
from typing import Any

from django.core.management import CommandError

from workbench.runtime import command
from workbench.runtime.backups import restoring


class Command(command.Command):
    help = "Bring a backup back. It starts paused, until what it has forgotten is reconciled."
    needs_installation = False

    def add_arguments(self, parser: ArgumentParser) -> None:
        source = parser.add_mutually_exclusive_group(required=True)
        source.add_argument("file", nargs="?", type=Path, help="that `workbench backup` wrote")
        source.add_argument(
            "--recovered-to",
            type=_instant,
            metavar="TIME",
            help="no file: a replica or PostgreSQL's own recovery has brought the data back, "
            "as it was at this time",
        )
        source.add_argument("--finish", action="store_true", help="a restore that was cut short")
        parser.add_argument(
            "--keys",
            dest="key_file",
            type=Path,
            metavar="KEYFILE",
            help="that `workbench backup --keys` wrote, unless this machine has those keys",
        )
        mode = parser.add_mutually_exclusive_group()
        mode.add_argument("--check", action="store_true", help="only check the file and its key")
        mode.add_argument(
            "--replace", action="store_true", help="the installation here, after backing it up"
        )
        mode.add_argument(
            "--discard", action="store_true", help="the installation here, with no backup of it"
        )

    def handle(self, *, file: Path | None, key_file: Path | None, **options: Any) -> None:
        check, replace, discard = options["check"], options["replace"], options["discard"]
        if file and check:
            taken = format(restoring.check(file, key_file), restoring.TIME_FORMAT)
            self.stdout.write(f"{file} is whole, and this key opens it. It is from {taken}.")
        elif file:
            say = partial(print, flush=True)
            restoring.from_file(file, key_file, replace=replace, discard=discard, say=say)
        elif key_file or check or replace or discard:
            raise CommandError("--keys, --check, --replace and --discard go with a file.")
        else:
            restoring.in_place(options["recovered_to"])


def _instant(typed: str) -> datetime:
    with suppress(ValueError):
        if (instant := datetime.fromisoformat(typed)).tzinfo and instant <= datetime.now(UTC):
            return instant
    raise ArgumentTypeError("give a past time with its offset, such as 2027-01-04T09:30-06:00")
