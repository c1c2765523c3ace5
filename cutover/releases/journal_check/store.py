from procrastinate.contrib.django import app

from cutover.releases.journal_check import queries
from cutover.releases.journal_check.models import JournalRun
from cutover.releases.models import Release
from workbench.authority.hints import Hint
from workbench.authority.proofs import Proof

REQUESTING_ACTIONS = ("cutover.verify", "cutover.rehearse", "cutover.start", "cutover.restore")


def request_run(release: Release, *, since: str, proof: Proof) -> None:
    """Queue a run, unless one is already going."""
    proof.require(*REQUESTING_ACTIONS, on=release)
    now = proof.access.now
    if (newest := queries.newest_run(release)) and newest.is_alive(now):
        return
    expected = queries.entries_after(since)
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
