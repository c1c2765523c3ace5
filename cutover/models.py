from cutover.conditions.models import Reading
from cutover.releases.models import Approval, Kind, Release, State
from cutover.runbook.models import Check, Evidence, Result, Step

__all__ = [
    "Approval",
    "Check",
    "Evidence",
    "Kind",
    "Reading",
    "Release",
    "Result",
    "State",
    "Step",
]
