from argparse import ArgumentParser
from functools import cache
from pathlib import Path
from typing import Any

import orjson
from django.core.management import CommandError
from django.db import DatabaseError, connection
from django.db.models import Model
from rich.progress import TaskID

from workbench.authority.actors import HOST
from workbench.authority.refusals import Invalid, TryLater
from workbench.runtime import command
from workbench.runtime.progress import progress_bars
from workbench.seals import sealing
from workbench.seals.models import Seal
from workbench.seals.report import VerificationReport
from workbench.seals.verifying import record, verify

MAX_SEAL_BYTES = 10_000_000


class Command(command.Command):
    help = "Check the journal and its seals, and records against the journal. It changes none."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument(
            "--seal",
            type=Path,
            metavar="FILE",
            help="a seal saved earlier, to show whether the journal was cut short",
        )
        parser.add_argument("--json", action="store_true", help="print one JSON object")

    def handle(self, *, seal: Path | None, json: bool, **options: Any) -> None:
        saved_seal = _read_seal(seal) if seal else None
        with progress_bars() as bar:

            @cache
            def task(model: type[Model]) -> TaskID:
                return bar.add_task(
                    f"Checking each {model._meta.verbose_name}", total=_estimated_rows(model)
                )

            report = verify(
                seal=saved_seal, progress=lambda model, rows: bar.advance(task(model), rows)
            )
        self.stdout.write(_as_json(report) if json else _as_text(report, saved_seal))
        try:
            record(report, actor=HOST)
        except (DatabaseError, TryLater):
            # The check itself only reads, so it is as good on a replica or a read-only account.
            self.stderr.write("The database did not store this result, so no page will show it.")
        if not report.is_clean:
            raise CommandError(f"Verification failed. Faults found: {report.counts.total():,}.")


def _read_seal(path: Path) -> Seal:
    try:
        with path.open("rb") as file:
            return sealing.seal_from_text(file.read(MAX_SEAL_BYTES))
    except OSError as error:
        raise CommandError(f"Cannot read {path}: {error.strerror}.") from error
    except Invalid as error:
        raise CommandError(f"Cannot use {path}. {error}") from error


def _estimated_rows(model: type[Model]) -> float | None:
    """Return the planner's estimate of the table's size. A count would take another pass."""
    with connection.cursor() as cursor:
        cursor.execute(
            "SELECT reltuples FROM pg_class WHERE oid = %s::regclass", [model._meta.db_table]
        )
        rows: float = cursor.fetchone()[0]
    return rows if rows > 0 else None


def _as_text(report: VerificationReport, saved_seal: Seal | None) -> str:
    lines = [str(finding) for finding in report.findings]
    if report.unnamed:
        lines.append(f"Further faults of these kinds: {report.unnamed:,}.")
    lines.append(
        f"Checked: entries {report.entries:,} (not yet sealed: {report.unsealed:,}), "
        f"seals {report.seals:,}, records {report.records:,}."
    )
    if report.is_clean:
        lines.append("No tampering was found.")
        lines.append(
            f"The journal still holds the saved seal {saved_seal.number}, and all before it."
            if saved_seal
            else "Only a saved seal can show that it was not cut short: see --seal."
        )
    return "\n".join(lines)


def _as_json(report: VerificationReport) -> str:
    counted = {name: getattr(report, name) for name in ("entries", "unsealed", "seals", "records")}
    found = {"findings": [each._asdict() for each in report.findings], "unnamed": report.unnamed}
    return orjson.dumps({"clean": report.is_clean} | counted | found).decode()
