"""Runs a file through its importer, storing every row or none."""

import gc
import hashlib
from collections import Counter
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field
from decimal import Decimal
from itertools import islice
from pathlib import Path
from typing import Any
from uuid import uuid4

from django.db import connection
from django.utils.translation import gettext as _

from workbench.authority.access import AccessContext
from workbench.authority.actors import Actor
from workbench.authority.policy import Policy
from workbench.authority.proofs import Proof
from workbench.authority.refusals import Invalid
from workbench.authority.rules import authorize, require_open
from workbench.authority.transaction import authority
from workbench.imports.importer import IMPORTERS, Importer, Options, RowSource, RowWarning
from workbench.lazy import StrOrPromise
from workbench.tables import BadFile, Conventions, Problem, TableRow
from workbench.ui.history.labels import FACTS

MAX_PROBLEMS = 100
ANALYZE_FROM_ROWS = 1000
# The limit is per column, so that many warnings of one kind cannot hide another kind.
MAX_LISTED = 500

Progress = Callable[[int, int], object]  # Rows done, and rows in all.


@dataclass
class Summary:
    """What an import did or would do. Uploads store it as JSON under these field names."""

    new: int = 0
    unchanged: int = 0
    totals: dict[str, int | Decimal] = field(default_factory=dict)
    ignored_columns: list[str] = field(default_factory=list)
    unread_sheets: list[str] = field(default_factory=list)
    accented_names: list[str] = field(default_factory=list)
    doubts: list[Problem] = field(default_factory=list)  # The warnings to confirm.
    unlisted_doubts: int = 0
    doubts_digest: str = ""


class FileWarnings:
    """The warnings about one file, with a digest that changes if any of them does."""

    def __init__(self) -> None:
        self.listed: list[Problem] = []
        self.counts: Counter[str] = Counter()
        self._digest = hashlib.sha256()

    def add(self, row: int, warning: RowWarning) -> None:
        self.counts[warning.column] += 1
        self._digest.update(f"{row} {warning.column} {warning.about}\n".encode())
        if self.counts[warning.column] <= MAX_LISTED:
            self.listed.append(Problem(warning.message(), row, warning.column))

    @property
    def unlisted(self) -> int:
        return self.counts.total() - len(self.listed)

    @property
    def digest(self) -> str:
        return self._digest.hexdigest() if self.listed else ""


@dataclass
class Unconfirmed(BadFile):
    """The file has no fault, but it has warnings that nobody has confirmed."""

    problems: list[Problem]
    unlisted: int


def import_file(
    kind: str,
    path: Path,
    options: Options,
    *,
    actor: Actor,
    dry_run: bool = False,
    progress: Progress = lambda done, total: None,
    before_commit: Callable[[Proof, Summary], None] | None = None,
) -> Summary:
    """Import a file, or raise `BadFile` or a refusal. A dry run also works during a pause."""
    importer = IMPORTERS[kind]()
    importer.options = options
    access = AccessContext.of(actor)
    authorize(access, importer, None)
    if not dry_run:
        require_open(access, importer)
    if importer.needs_payable_from and not options.payable_from:
        raise Invalid(
            _("Name the first month that the workbench pays, as --payable-from YYYY-MM."),
            field="payable_from",
        )
    agency = access.policy.agency
    conventions = Conventions(
        agency.currency, agency.legacy_encoding, options.date_order, options.encoding
    )
    table = importer.open(path, conventions)
    if dry_run:
        return _load(importer, table, access, None, progress)

    with authority(importer.code, actor=actor, run=uuid4().hex) as current:
        proof = current.prove()
        with connection.cursor() as cursor:
            # Checks left to the commit would pile up in the server's memory.
            cursor.execute("SET CONSTRAINTS ALL IMMEDIATE")
        summary = _load(importer, table, current.access, proof, progress)
        if summary.new:
            facts = {"new_rows": summary.new, **summary.totals}
            if summary.doubts:
                facts["warnings_confirmed"] = len(summary.doubts) + summary.unlisted_doubts
            proof.record(None, after=facts)
        if before_commit:
            before_commit(proof, summary)
    if summary.new >= ANALYZE_FROM_ROWS:
        with connection.cursor() as cursor:
            # Until autovacuum ran, lists would be planned as if the tables were empty.
            cursor.execute("ANALYZE (SKIP_LOCKED)")
    return summary


@contextmanager
def _fewer_garbage_collections() -> Iterator[None]:
    """Collect garbage less often, since a batch's objects all live until it is stored."""
    usual = gc.get_threshold()
    gc.set_threshold(200_000, 2)
    try:
        yield
    finally:
        gc.set_threshold(*usual)


@_fewer_garbage_collections()
def _load(
    importer: Importer[Any],
    table: RowSource,
    access: AccessContext,
    proof: Proof | None,
    progress: Progress,
) -> Summary:
    """Check the rows in batches and, given a proof, store them."""
    summary = Summary(ignored_columns=table.ignored_columns, unread_sheets=table.unread_sheets)
    importer.access, importer.totals = access, summary.totals
    importer.begin()
    problems: list[Problem] = []
    warnings, confirmed = FileWarnings(), importer.options.confirmed
    rows = iter(table)
    while len(problems) < MAX_PROBLEMS and (batch := list(islice(rows, importer.batch_size))):
        # A problem that names no column is the whole row's, and leaves no cell to check.
        readable = [row for row in batch if not row.problems or row.problems[0].column]
        problems += (problem for row in batch for problem in row.problems if not problem.column)
        if problems and importer.is_interlinked:
            break
        importer.look_up(readable)
        new = []
        for row in readable:
            item = _read_row(importer, row)
            if importer.faults:
                problems += (Problem(why, row.number, at) for at, why in importer.faults.items())
            elif item is not None:
                new.append(item)
                for warning in importer.warnings:
                    warnings.add(row.number, warning)
        if proof and new and not problems and (confirmed or not warnings.listed):
            importer.store(new, proof=proof)
        summary.new += len(new)
        summary.unchanged += len(batch) - len(new)
        progress(summary.new + summary.unchanged, table.row_count)
    if problems:
        problems.sort(key=lambda problem: problem.row or 0)
        raise BadFile([importer.locate(problem) for problem in problems[:MAX_PROBLEMS]])
    summary.accented_names = table.accented_names
    if warnings.listed:
        if proof and confirmed not in (True, warnings.digest):
            raise Unconfirmed(warnings.listed, warnings.unlisted)
        summary.doubts, summary.unlisted_doubts = warnings.listed, warnings.unlisted
        summary.doubts_digest = warnings.digest
    return summary


def _read_row(importer: Importer[Any], row: TableRow) -> Any:
    """Return what the row adds. Its faults, unreadable cells included, are in `importer.faults`."""
    importer.faults, importer.warnings = {}, []
    for problem in row.problems:
        importer.faults[str(problem.column)] = problem.message
        del row.values[str(problem.column)]
    return importer.attempt(importer.read, row.values)


def describe_totals(
    totals: Mapping[str, Any], policy: Policy
) -> list[tuple[StrOrPromise, StrOrPromise]]:
    """Return a label and a formatted value for each total, in the order of the journal's facts."""
    return [(f.label, f.show(totals[name], policy)) for name, f in FACTS.items() if name in totals]
