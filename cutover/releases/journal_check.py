"""A worker verifies the journal in the background, so that reopening has little left to read.

A run reads one snapshot and does not lock the gate, so it works before and during a pause.
"""

from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import suppress

from django.db import connection
from django.db.models import Max, Model
from django.utils import timezone
from procrastinate.contrib.django import app

from cutover.releases.models import JournalRun, Release, ReleaseKind
from workbench.authority.actors import SYSTEM
from workbench.authority.hints import Hint
from workbench.authority.proofs import Proof
from workbench.authority.refusals import TryLater
from workbench.authority.transaction import authority
from workbench.journal.models import Entry
from workbench.seals import sealing, verifying
from workbench.seals.report import VerificationReport

REQUESTING_ACTIONS = ("cutover.verify", "cutover.rehearse", "cutover.start", "cutover.restore")
PROGRESS_SECONDS = 1


def newest_run(release: Release) -> JournalRun | None:
    return release.journal_runs.order_by("pk").last()


def finished_run(release: Release) -> JournalRun | None:
    return release.journal_runs.exclude(ended_at=None).order_by("pk").last()


def last_entry() -> int:
    return int(Entry.objects.aggregate(last=Max("pk", default=0))["last"])


def entries_after(mark: str) -> int:
    """Estimate from their ids how many entries follow the mark. Counting would read them all."""
    return max(0, last_entry() - (sealing.seal_from_text(mark).through if mark else 0))


def faults(report: VerificationReport, release: Release) -> list[str]:
    """Return the faults that concern this release.

    An emergency pause answers for the entries made during it, and not for older records.
    """
    return sorted(
        f"{each.kind} {each.subject_type} {each.subject_id}"
        for each in report.findings
        if release.kind != ReleaseKind.EMERGENCY or each.subject_type in ("entry", "seal")
    )


def request_run(release: Release, *, since: str, proof: Proof) -> None:
    """Queue a run, unless one is already going."""
    proof.require(*REQUESTING_ACTIONS, on=release)
    now = proof.access.now
    if (newest := newest_run(release)) and newest.is_alive(now):
        return
    expected = entries_after(since)
    JournalRun.objects.create(release=release, since=since, beat_at=now, expected=expected)
    app.configure_task("cutover.tasks.verify_journal").defer()


def save_progress(run: JournalRun, *, proof: Proof) -> None:
    """Save the run's progress. Only its end is written to the journal."""
    proof.require("cutover.report", on=run.release)
    run.is_claimed, run.beat_at = True, proof.access.now
    run.save()
    proof.transaction.journal.hints.add(Hint("journalrun"))
    if run.ended_at:
        facts = {"entries_verified": run.entries, "journal_faults": len(run.faults) + run.unnamed}
        proof.record(run.release, after=facts)


def work() -> None:
    """Claim and carry out each run that is waiting."""
    waiting = JournalRun.objects.filter(is_claimed=False, release__ended_at=None)
    for run in waiting.select_related("release").order_by("pk"):
        with authority("cutover.report", actor=SYSTEM) as current:
            Release.lock([run.release_id])
            if not waiting.contains(run):
                continue
            save_progress(run, proof=current.prove(run.release))
        _run(run)


def _run(run: JournalRun) -> None:
    # It needs a thread, because its read-only transaction could not save any progress.
    with ThreadPoolExecutor(1) as pool:
        future = pool.submit(_verify, run)
        while wait([future], PROGRESS_SECONDS).not_done:
            with suppress(TryLater):
                _save(run)
    report = future.result()
    run.faults = faults(report, run.release)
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
        save_progress(run, proof=current.prove(run.release))
