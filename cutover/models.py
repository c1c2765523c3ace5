from cutover.checkpoint.models import Alert
from cutover.conditions.models import Reading
from cutover.releases.models import Approval, Release, ReleaseKind, ReleaseState
from cutover.runbook.models import Check, Evidence, Result, Step
from cutover.verifying.models import JournalRun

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
