"""What a verification found."""

from collections import Counter
from dataclasses import dataclass, field
from datetime import datetime
from enum import StrEnum
from typing import NamedTuple

# So many faults of each kind are named. The rest are only counted, to bound the memory used.
MOST_NAMED = 20


class FaultKind(StrEnum):
    CUT_SHORT = "journal_cut_short"
    SEAL_ALTERED = "seal_altered"
    SEAL_REMOVED = "seal_removed"
    ENTRY_ALTERED = "entry_altered"
    ENTRY_REMOVED = "entry_removed"
    ENTRY_INSERTED = "entry_inserted"
    RECORD_ALTERED = "record_altered"
    RECORD_REMOVED = "record_removed"
    RECORD_INSERTED = "record_inserted"


class Fault(NamedTuple):
    kind: FaultKind
    subject_type: str  # "entry", "seal", or a record's type in the journal.
    subject_id: int
    sentence: str

    def __str__(self) -> str:
        return self.sentence


@dataclass
class VerificationReport:
    began_at: datetime
    saved_seal: int | None  # The number of the saved seal that it was given.
    entries: int = 0
    unsealed: int = 0
    seals: int = 0
    records: int = 0
    findings: list[Fault] = field(default_factory=list)
    counts: Counter[FaultKind] = field(default_factory=Counter)
    # The newest seal, as text. Only a clean run has one, so no later run starts beyond a fault.
    mark: str = ""

    @property
    def is_clean(self) -> bool:
        return not self.findings

    @property
    def unnamed(self) -> int:
        return self.counts.total() - len(self.findings)

    def find(self, kind: FaultKind, subject_type: str, subject_id: int, sentence: str) -> None:
        self.counts[kind] += 1
        if self.counts[kind] <= MOST_NAMED:
            self.findings.append(Fault(kind, subject_type, subject_id, sentence))
