from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import Literal

from django.db.models import F
from django.db.models.functions import Now

from cutover.inventory.models import Process
from deliveries import liveness
from deliveries.ledger import queries as ledger
from deliveries.payer import queries as commands
from workbench.authority.access import AccessContext
from workbench.authority.models import Gate
from workbench.authority.roles import Role

# A machine that lost its power keeps its lock for hours, and must not keep the agency paused.
GONE_AFTER = timedelta(minutes=5)
READER_ROLES = (Role.RELEASE, Role.AUDITOR)


def live_processes() -> list[Process]:
    """Return the web and worker processes that are running now, on any machine."""
    running = liveness.running_ids()
    recent = Process.objects.filter(beat_at__gt=Now() - GONE_AFTER).order_by("role", "host", "pid")
    recent = recent.annotate(silence=Now() - F("beat_at"))  # type: ignore[no-redef]
    return [process for process in recent if process.pk in running]


def may_see_counts(access: AccessContext) -> bool:
    """Return whether they may see counts of pending work, which span every office."""
    return access.is_machine or access.covers(None, *READER_ROLES)


def unclassified(gate: Gate) -> int:
    """Count the pending commands with no class. A legacy command starts in quarantine, a class."""
    return commands.pending().filter(commands.unclassified(gate)).count()


@dataclass(frozen=True)
class GateStatus:
    gate: Literal["open", "draining", "paused"]
    epoch: int
    reason: str
    checkpoint_at: datetime | None
    in_flight: int


def in_flight() -> int:
    """Count the messages and commands whose calls have begun and have no outcome yet."""
    return ledger.in_flight() + commands.in_flight()


def gate_status(gate: Gate) -> GateStatus:
    """Return the gate's status. Nothing is claimed in a pause, so its count can only fall."""
    count = in_flight()
    return GateStatus(
        gate="open" if not gate.paused else "draining" if count else "paused",
        epoch=gate.epoch,
        reason=gate.reason,
        checkpoint_at=gate.checkpoint_at,
        in_flight=count,
    )
