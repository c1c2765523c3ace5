from django.db.models import Max

from cutover.releases.journal_check.models import JournalRun
from cutover.releases.models import Release, ReleaseKind
from workbench.journal.models import Entry
from workbench.seals import sealing
from workbench.seals.report import VerificationReport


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
