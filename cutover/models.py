from cutover.checks.models import Reading
from cutover.releases.journal_check.models import JournalRun
from cutover.releases.models import Alert, Approval, Release, ReleaseKind, ReleaseState
from cutover.releases.runbook.models import Check, Evidence, Result, Step

__all__ = [
    "Alert",
    "Approval",
    "Check",
    "Evidence",
    "JournalRun",
    "Reading",
    "Release",
    "ReleaseKind",
    "ReleaseState",
    "Result",
    "Step",
]
