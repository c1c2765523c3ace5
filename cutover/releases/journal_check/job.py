"""A run reads one snapshot and does not lock the gate, so it works before and during a pause."""

from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import suppress

from django.db import connection
from django.db.models import Model
from django.utils import timezone

from cutover.releases.journal_check import queries, store
from cutover.releases.journal_check.models import JournalRun
from cutover.releases.models import Release
from workbench.authority.actors import SYSTEM
from workbench.authority.refusals import TryLater
from workbench.authority.transaction import authority
from workbench.journal.models import Entry
from workbench.seals import sealing, verifying
from workbench.seals.report import VerificationReport

PROGRESS_SECONDS = 1


def work() -> None:
    """Claim and carry out each run that is waiting."""
    waiting = JournalRun.objects.filter(is_claimed=False, release__ended_at=None)
    for run in waiting.select_related("release").order_by("pk"):
        with authority("cutover.report", actor=SYSTEM) as current:
            Release.lock([run.release_id])
            if not waiting.contains(run):
                continue
            store.save_progress(run, proof=current.prove(run.release))
        _run(run)


def _run(run: JournalRun) -> None:
    # It needs a thread, because its read-only transaction could not save any progress.
    with ThreadPoolExecutor(1) as pool:
        future = pool.submit(_verify, run)
        while wait([future], PROGRESS_SECONDS).not_done:
            with suppress(TryLater):
                _save(run)
    report = future.result()
    run.faults = queries.faults(report, run.release)
    run.unnamed = report.unnamed if run.faults else 0
    run.ended_at = timezone.now()
    _save(run)
    if not run.since:
        verifying.record(report, actor=SYSTEM)


def _verify(run: JournalRun) -> VerificationReport:
    def count(model: type[Model], rows: int) -> None:
        if model is Entry:
            run.entries += rows
        else:
            run.records += rows

    try:
        with suppress(TryLater):
            sealing.seal()  # So that little is left for the reopening to read.
        run.mark = verifying.mark_now()
        return verifying.verify(since=run.since, progress=count)
    finally:
        connection.close()


def _save(run: JournalRun) -> None:
    with authority("cutover.report", actor=SYSTEM) as current:
        store.save_progress(run, proof=current.prove(run.release))
