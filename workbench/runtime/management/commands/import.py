from argparse import ArgumentParser, ArgumentTypeError
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import date
from itertools import islice
from pathlib import Path
from tempfile import NamedTemporaryFile
from typing import Any

from django.core.management import CommandError

from deliveries.legacy_commands.importing import import_commands
from workbench.authority.access import AccessContext
from workbench.authority.actors import HOST
from workbench.imports.importer import IMPORTERS, Options
from workbench.imports.loading import MAX_PROBLEMS, Unconfirmed, describe_totals, import_file
from workbench.runtime import command
from workbench.runtime.backups.archive import CHUNK_BYTES, chunks_of
from workbench.runtime.progress import progress_bars
from workbench.tables import MAX_BYTES, BadFile, Problem, known_encoding

HOW_TO_CONFIRM = "Fix these rows or, if they are right, import the file with --confirm."


class Command(command.Command):
    help = (
        "Import a CSV or XLSX file, or older commands as JSON Lines: all of it, or nothing. "
        "Repeating it changes nothing."
    )

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("kind", choices=[*IMPORTERS, "commands"])
        parser.add_argument("file", type=Path)
        parser.add_argument("--dry-run", action="store_true", help="check it and show its totals")
        parser.add_argument(
            "--date-order", choices=["mdy", "dmy"], help="if the file's dates do not settle it"
        )
        parser.add_argument(
            "--encoding",
            type=_encoding,
            metavar="NAME",
            help="of a CSV file that is not UTF-8: mac-roman for CSV (Macintosh), "
            "cp850 for CSV (MS-DOS), cp1250 and so on",
        )
        parser.add_argument(
            "--payable-from",
            type=_month,
            metavar="YYYY-MM",
            help="for agreements: the first month that the workbench pays",
        )
        parser.add_argument(
            "--confirm",
            action="store_true",
            help="for agreements: accept the likely duplicates and unusual amounts",
        )

    def handle(self, *, kind: str, file: Path, dry_run: bool, **options: Any) -> None:
        try:
            if kind == "commands":
                self._import_commands(file, dry_run)
            else:
                chosen = Options(
                    date_order=options["date_order"],
                    payable_from=options["payable_from"],
                    confirmed=options["confirm"],
                    encoding=options["encoding"],
                )
                self._import_table(kind, file, dry_run, chosen)
        except Unconfirmed as found:
            listed = _problem_lines(found.problems, found.unlisted)
            raise CommandError(f"{listed}\nNothing was imported. {HOW_TO_CONFIRM}") from found
        except BadFile as bad:
            more = "There may be more. " if len(bad.problems) >= MAX_PROBLEMS else ""
            raise CommandError(f"{bad}\n{more}Nothing was imported.") from bad

    def _import_commands(self, file: Path, dry_run: bool) -> None:
        summary = import_commands(file, dry_run=dry_run)
        self._print_counts("commands", summary.new, summary.unchanged, dry_run)
        if summary.new:
            self.stdout.write("  Each new one starts in quarantine: see /commands/older/.")
            self.stdout.write(f"  Matching no agreement: {summary.unmatched:,}")
        if summary.left_out:
            self.stdout.write(f"Headers left out as credentials: {', '.join(summary.left_out)}")

    def _print_counts(self, kind: str, new: int, unchanged: int, dry_run: bool) -> None:
        verb = "Would import" if dry_run else "Imported"
        self.stdout.write(f"{verb} {kind}: {new:,} new, {unchanged:,} unchanged.")

    def _import_table(self, kind: str, file: Path, dry_run: bool, options: Options) -> None:
        with _rereadable(file) as path, progress_bars() as bar:
            task = bar.add_task("Checking" if dry_run else "Importing", total=None)
            summary = import_file(
                kind,
                path,
                options,
                actor=HOST,
                dry_run=dry_run,
                progress=lambda done, total: bar.update(task, completed=done, total=total),
            )
        self._print_counts(kind, summary.new, summary.unchanged, dry_run)
        if summary.new:
            for label, value in describe_totals(summary.totals, AccessContext.of(HOST).policy):
                self.stdout.write(f"  {label}: {value}")
        if summary.doubts:
            self.stdout.write("Confirmed:" if options.confirmed else "To be confirmed:")
            self.stdout.write(_problem_lines(summary.doubts, summary.unlisted_doubts))
            if not options.confirmed:
                self.stdout.write(HOW_TO_CONFIRM)
        if summary.ignored_columns:
            self.stdout.write(f"Ignored columns: {', '.join(summary.ignored_columns)}")
        if summary.unread_sheets:
            names = ", ".join(summary.unread_sheets)
            self.stdout.write(f"Sheets with data that were not read: {names}")
        if summary.accented_names:
            self.stdout.write(f"Accented names: {'; '.join(summary.accented_names)}")
            if dry_run:
                self.stdout.write("  If one looks wrong, name the file's encoding with --encoding.")


def _problem_lines(doubts: list[Problem], unlisted: int) -> str:
    more = [f"More of the same kinds, not listed: {unlisted:,}."] if unlisted else []
    return "\n".join([*map(str, doubts), *more])


@contextmanager
def _rereadable(path: Path) -> Iterator[Path]:
    """Yield a path that can be read twice, saving what comes through a pipe first."""
    if path.is_file() or path.is_dir():
        yield path
        return
    with NamedTemporaryFile() as copy:
        try:
            with path.open("rb") as stream:
                # Just past the limit, so that an endless pipe is refused for its size.
                copy.writelines(islice(chunks_of(stream), MAX_BYTES // CHUNK_BYTES + 1))
        except OSError as error:
            raise CommandError(f"Cannot read {path}: {error.strerror}.") from error
        copy.flush()
        yield Path(copy.name)


def _encoding(name: str) -> str:
    try:
        return known_encoding(name)
    except ValueError as error:
        raise ArgumentTypeError(str(error)) from None


def _month(text: str) -> date:
    try:
        return date.fromisoformat(f"{text}-01")
    except ValueError:
        raise ArgumentTypeError(f"{text} is not a month such as 2027-01") from None
