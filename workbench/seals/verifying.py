"""Verifies the journal, its seals and the records that it describes."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial

from django.conf import settings
from django.db import connection, transaction
from django.db.models import Model
from django.utils import timezone
from django.utils.module_loading import import_string

from workbench.authority.actors import Actor
from workbench.authority.transaction import authority
from workbench.journal.models import Entry
from workbench.seals import sealing, store
from workbench.seals.models import Seal, Verification
from workbench.seals.verification import chain, records
from workbench.seals.verification.entries import EntryCheck
from workbench.seals.verification.report import VerificationReport

# It is called with the table that is being checked, and how many more of its rows are done.
Progress = Callable[[type[Model], int], None]

BEGIN_SNAPSHOT = """
    SET TRANSACTION ISOLATION LEVEL REPEATABLE READ, READ ONLY;
    SET LOCAL jit = off;
    SET LOCAL work_mem = '64MB'
"""


def verify(
    *, since: str = "", seal: Seal | None = None, progress: Progress = lambda model, rows: None
) -> VerificationReport:
    """Check everything as it stood at one moment. Writers carry on, and nothing is written.

    With `since`, the `mark` of an earlier report, it checks only the seals and entries that came
    after that, and the records which they name. `seal` was saved earlier, and must still be there.

    A caller that is already in a transaction must hold the gate exclusively, so that nothing moves.
    """
    start = sealing.seal_from_text(since) if since else None
    report = VerificationReport(began_at=timezone.now(), saved_seal=seal.number if seal else None)
    with _snapshot():
        seals = chain.check(report, start=start, saved=[each for each in (start, seal) if each])
        EntryCheck(report, seals, start).run(partial(progress, Entry))
        for path in settings.RECORD_CHECKS:
            check = import_string(path)()
            records.check(report, check, start=start, advance=partial(progress, check.model))
    if report.is_clean and seals.newest.number:
        report.mark = sealing.seal_to_text(seals.newest)
    return report


def record(report: VerificationReport, *, actor: Actor) -> None:
    """Store the result of a check of the whole journal, for the Seals page to show."""
    verification = Verification(
        at=report.began_at,
        entries=report.entries,
        faults=report.counts.total(),
        findings=[finding.sentence for finding in report.findings],
        saved_seal=report.saved_seal,
    )
    with authority("journal.verify", actor=actor) as current:
        store.add_verification(verification, proof=current.prove())


def mark_now() -> str:
    """Return the newest seal as text, which `verify` takes as `since`."""
    newest = sealing.latest()
    return sealing.seal_to_text(newest) if newest else ""


@contextmanager
def _snapshot() -> Iterator[None]:
    is_own = not connection.in_atomic_block
    with transaction.atomic():
        if is_own:
            with connection.cursor() as cursor:
                cursor.execute(BEGIN_SNAPSHOT)
        yield
