from dataclasses import dataclass
from datetime import datetime
from typing import Literal

from deliveries.ledger import queries as ledger
from deliveries.payer import queries as commands
from workbench.authority.models import Gate


@dataclass(frozen=True)
class Status:
    gate: Literal["open", "draining", "paused"]
    epoch: int
    reason: str
    checkpoint_at: datetime | None
    in_flight: int


def in_flight() -> int:
    return ledger.in_flight() + commands.in_flight()


def status(gate: Gate) -> Status:
    """Nothing is claimed once a pause has committed, so a count taken after it can only fall."""
    flying = in_flight()
    return Status(
        gate="open" if not gate.paused else "draining" if flying else "paused",
        epoch=gate.epoch,
        reason=gate.reason,
        checkpoint_at=gate.checkpoint_at,
        in_flight=flying,
    )
